import js from "@eslint/js";

export default [
    js.configs.recommended,
    {
        rules: {
            // tsc knows each side's globals, and reports undefined names.
            "no-undef": "off",
            eqeqeq: "error",
            "prefer-const": "error",
            "max-lines": ["error", 300],
            "max-lines-per-function": ["error", 70],
            // Names from the traced program must never be read as markup.
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
                    property,
                })),
            ],
        },
    },
];
