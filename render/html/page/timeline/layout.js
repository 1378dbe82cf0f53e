// Which tracks there are and where they stand, given what is folded and what a search found.
import { groupBy } from "#page/range/tally.js";
import { runs, scene, scheduled, switched } from "#page/recording.js";
import { coreTracks, rankOfThread, utilizationTracks } from "#page/timeline/core_tracks.js";
import { counterTracks } from "#page/timeline/level_tracks.js";
import { lockTracks } from "#page/timeline/lock_tracks.js";
import { RUN, runMarks, spanTracks } from "#page/timeline/span_tracks.js";
import { groupTrack, threadTrack } from "#page/timeline/thread_tracks.js";
import { plural } from "#page/units.js";

/** @import { Lane } from "#page/recording.js" */
/** @import { Track } from "#page/timeline/frame.js" */
/** @typedef {Track & {top: number}} PlacedTrack */

const GAP = 3;
const HEADING_HEIGHT = 20;
/** With more cores than this, their lanes start out folded, to leave room for the threads. */
const MOST_CORES_SHOWN = 16;

const sections = groupBy(scene.lanes, (lane) => lane.section);
const cores = switched ? coreTracks() : [];
const utilization = scheduled ? utilizationTracks() : [];
const counters = counterTracks();
const locks = runs.flatMap((run) =>
    run.locks.map((family) => ({
        name: `${run.name ? `${run.name}: lock` : "Lock"} ${scene.families[family].name}`,
        tracks: lockTracks(run, family),
    })),
);

/** The keys of the groups that the reader has folded, or unfolded, against their defaults. */
export const flipped = new Set(/** @type {string[]} */ ([]));

/** @param {string} foldKey */
export const flip = (foldKey) => flipped.delete(foldKey) || flipped.add(foldKey);

/** @param {Lane} lane */
const laneKey = (lane) => `lane ${lane.threads[0]}`;

/** @param {number} thread */
export function unfoldTo(thread) {
    const lane = scene.lanes.find(({ threads }) => threads.includes(thread));
    if (!lane) return;
    if (lane.threads.length > 1) flipped.add(laneKey(lane));
    flipped.delete(lane.section);
}

/** @param {Track[]} tracks */
const indented = (tracks) => tracks.map((track) => ({ ...track, depth: (track.depth ?? 0) + 1 }));

/**
 * @param {string} name
 * @param {Track[]} tracks
 * @returns {Track[]}
 */
function fixedGroup(name, tracks, openAtFirst = true) {
    const open = openAtFirst !== flipped.has(name);
    const heading = { name, height: HEADING_HEIGHT, foldKey: name, open };
    return tracks.length ? [heading, ...indented(open ? tracks : [])] : [];
}

/**
 * Folded, a group of threads is one lane that shows their shares.
 * @param {{name: string, foldKey: string, open: boolean}} group
 * @param {number[]} threads
 * @param {() => Track[]} members
 * @returns {Track[]}
 */
function threadGroup(group, threads, members) {
    const open = group.open !== flipped.has(group.foldKey);
    const label = { ...group, open, detail: plural(threads.length, "thread") };
    if (!open) return [{ ...groupTrack(group.name, threads), ...label }];
    return [{ ...label, height: HEADING_HEIGHT }, ...indented(members())];
}

/** @param {number} thread */
const threadTracks = (thread) => [
    {
        ...threadTrack(thread),
        rank: rankOfThread[thread],
    },
    ...indented(spanTracks(thread)),
];

/** @param {Lane} lane */
function laneTracks(lane) {
    const members = () => lane.threads.flatMap(threadTracks);
    if (lane.threads.length === 1) return members();
    return threadGroup(
        { name: lane.name, foldKey: laneKey(lane), open: false },
        lane.threads,
        members,
    );
}

/**
 * @param {string} section
 * @param {Lane[]} lanes
 * @param {Set<number> | null} only these threads, which are taken out of their groups
 */
function sectionTracks(section, lanes, only) {
    const threads = lanes
        .flatMap((lane) => lane.threads)
        .filter((thread) => !only || only.has(thread));
    const members = () => (only ? threads.flatMap(threadTracks) : lanes.flatMap(laneTracks));
    const group = { name: section, foldKey: only ? `found in ${section}` : section, open: true };
    return threads.length ? threadGroup(group, threads, members) : [];
}

/** @param {Set<number> | null} only the threads to show, if not all */
export function layOut(only) {
    const threads = [...sections].flatMap(([name, lanes]) => sectionTracks(name, lanes, only));
    let top = GAP;
    /** @type {PlacedTrack[]} */
    const tracks = [
        ...fixedGroup("Marks", runMarks.length ? spanTracks(RUN) : []),
        ...fixedGroup("Utilization", utilization),
        ...locks.flatMap(({ name, tracks }) => fixedGroup(name, tracks)),
        ...threads,
        ...fixedGroup("Cores", cores, cores.length <= MOST_CORES_SHOWN),
        ...fixedGroup("Counters", counters),
    ].map((track) => {
        top += track.height + GAP;
        return { ...track, top: top - track.height - GAP };
    });
    /** @type {(PlacedTrack | undefined)[]} */
    const trackOfThread = new Array(scene.threads.length);
    for (const track of tracks)
        for (const thread of track.threads ?? []) trackOfThread[thread] = track;
    return { tracks, trackOfThread, height: top };
}
