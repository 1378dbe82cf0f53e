// Charges as a tree of calls. A node's children are worked out when they are first asked for.
import { STAND_INS } from "#page/flame/charges.js";
import { groupBy, sum } from "#page/range/tally.js";
import { frames, framesOf } from "#page/stacks.js";

/** @typedef {{root: string, stack: number, amount: number}} Charge */

/**
 * What a charge is called at a depth of the tree; undefined beyond the end of its stack.
 * @param {Charge} charge
 * @param {number} depth
 */
function nameAt({ root, stack }, depth) {
    if (depth === 1) return root;
    const calls = stack < 0 ? [] : framesOf(stack);
    if (!calls.length) return depth === 2 ? (STAND_INS.get(stack) ?? "(no stack)") : undefined;
    return frames[calls[calls.length + 1 - depth]]?.name;
}

export class CallNode {
    /** @type {CallNode[] | undefined} */
    #children;

    /**
     * @param {string} name
     * @param {Charge[]} charges
     * @param {CallNode | null} parent
     */
    constructor(name, charges, parent) {
        this.name = name;
        this.charges = charges;
        this.parent = parent;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        this.amount = sum(charges.map(({ amount }) => amount));
    }

    /** Largest first. */
    get children() {
        this.#children ??= [...groupBy(this.charges, (charge) => nameAt(charge, this.depth + 1))]
            .flatMap(([name, charges]) =>
                name === undefined ? [] : [new CallNode(name, charges, this)],
            )
            .sort((a, b) => b.amount - a.amount);
        return this.#children;
    }

    /**
     * From the top of the tree to this node.
     * @returns {CallNode[]}
     */
    get line() {
        return [...(this.parent?.line ?? []), this];
    }

    /**
     * As far down as the names lead.
     * @param {string[]} names
     * @returns {CallNode}
     */
    descend([name, ...rest]) {
        return this.children.find((child) => child.name === name)?.descend(rest) ?? this;
    }
}

/** @param {import("#page/flame/charges.js").Charges} roots */
export function treeOf(roots) {
    const charges = [...roots].flatMap(([root, stacks]) =>
        [...stacks].map(([stack, amount]) => ({ root, stack, amount })),
    );
    return new CallNode("all", charges, null);
}
