//! A duel's outcome, in a timeline and a few sentences.

use backswing_lab::duel::{ALIKE, Duel, Outcome, Timeline};
use backswing_shared::{LateTarget, Verdict};

use crate::session::report::grid;

pub(super) const PREFACE: &str = "\
P1 has P2 in its sights and fires. P2 runs at 3 m/s for cover 0.5 m away. Each duel runs on the
real host and guests, in virtual time. Times are in ms, for a shot at world time 1003. The
textbook timelines count only latency and a wait for the tick: no buffer, no batching and no cap.";

/// For each duel: P1 sees it, P2 sees it, the host receives, the host judges, P1 is told,
/// P2 is told.
const TEXTBOOK: [[Option<u32>; 6]; 3] = [
    [
        Some(1043),
        Some(1053),
        Some(1083),
        Some(1088),
        Some(1128),
        Some(1138),
    ],
    [Some(1013), Some(1253), Some(1023), Some(1037), None, None],
    [
        Some(1253),
        Some(1013),
        Some(1503),
        Some(1513),
        Some(1763),
        Some(1523),
    ],
];

/// Its place among those six.
const HOST_JUDGES: usize = 3;

pub(super) fn tell(duel: &Duel, outcome: &Outcome) -> String {
    let Duel {
        number,
        title,
        latency_ms: [p1, p2],
        late_target,
        max_rewind,
    } = duel;
    let Timeline {
        p1_sees_ms,
        p2_sees_ms,
        host_receives_ms,
        host_judges_ms,
        p1_told_ms,
        p2_told_ms,
    } = outcome.timeline;
    let terms = outcome.terms;
    let ours = [
        p1_sees_ms,
        p2_sees_ms,
        host_receives_ms,
        host_judges_ms,
        p1_told_ms,
        p2_told_ms,
    ];
    let sent = terms.p1_buffer_ms + terms.batching_ms;
    let our_terms = [
        terms.p1_buffer_ms,
        terms.p2_buffer_ms,
        sent,
        sent,
        sent,
        sent,
    ];

    let row = |name: &str, cell: &dyn Fn(usize) -> String| {
        std::array::from_fn(|column| match column {
            0 => name.to_owned(),
            _ => cell(column - 1),
        })
    };
    let mut textbook = TEXTBOOK[usize::from(*number) - 1];
    if *late_target == LateTarget::Wait {
        // The textbook time is for judging at once.
        textbook[HOST_JUDGES] = None;
    }
    let table = grid(
        [
            "",
            "P1 sees it",
            "P2 sees it",
            "host receives",
            "host judges",
            "P1 is told",
            "P2 is told",
        ],
        1,
        [
            row("ours", &|column| format!("{:.0}", ours[column])),
            row("less buffer and batching", &|column| {
                format!("{:.0}", ours[column] - our_terms[column])
            }),
            row("textbook", &|column| {
                textbook[column]
                    .map(|ms| ms.to_string())
                    .unwrap_or_default()
            }),
        ],
    );
    format!(
        "Duel {number}, {title}: P1 {p1} ms, P2 {p2} ms one way; \
         --max-rewind {max_rewind} --late-target {late_target}\n\
         {table}\n\
         Buffers {:.0} and {:.0} ms, batching {:.0} ms, wait for the tick {:.0} ms.\n{}",
        terms.p1_buffer_ms,
        terms.p2_buffer_ms,
        terms.batching_ms,
        terms.tick_wait_ms,
        result(duel, outcome)
    )
}

fn result(duel: &Duel, outcome: &Outcome) -> String {
    let Outcome {
        verdict,
        told_after_ms,
        ran_m,
        judged_m,
        ..
    } = outcome;
    let place = if outcome.in_cover {
        "behind cover"
    } else {
        "still in the open"
    };
    let verdict = if *verdict == Verdict::Hit {
        "Hit".to_owned()
    } else {
        format!("No hit ({verdict})")
    };
    if duel.late_target == LateTarget::Wait {
        let held = outcome.terms.held_ms;
        format!(
            "{verdict}. The host held the shot {held:.0} ms for P2's steps, \
             which had taken it {judged_m:.2} m further (textbook: 250 ms, 0.75 m)."
        )
    } else if duel.is_capped() {
        format!(
            "{verdict}. The host looked back only {:.0} ms, to when P2 had run {judged_m:.2} m. \
             The cap protects the target.",
            outcome.max_rewind_ms
        )
    } else if duel.starts_running() {
        format!(
            "{verdict}. The host judged at once, where P1 saw P2. By the time it was told, \
             P2 was {ran_m:.2} m on, {place}."
        )
    } else {
        let textbook = if duel.number == ALIKE.number {
            "85 ms, 0.255 m"
        } else {
            "510 ms, 1.53 m"
        };
        format!(
            "{verdict}. P2 is told {told_after_ms:.0} ms after its screen showed the shot, \
             having run {ran_m:.2} m, {place} (textbook: {textbook})."
        )
    }
}
