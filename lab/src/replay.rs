//! All that the page is sent. Its times are milliseconds from the start of the replay.

use std::collections::BTreeMap;

use backswing_netem::Link;
use backswing_shared::Span;
use serde::Serialize;

use crate::dials::Dials;
use crate::findings::Findings;
use crate::picture::{Camera, KeyEntry, Marks, Pane, Scenery, Stroke, panes_of};
use crate::rehearsal::Rehearsal;
use crate::replay_link;
use crate::setup::Setup;
use crate::story::Story;
use crate::timeline::Timeline;

/// One or two runs, drawn and explained.
#[derive(Serialize)]
pub struct Replay {
    /// Absent for a clip of an opened run.
    pub(crate) setup: Option<Controls>,
    /// Where it starts, on the host's clock.
    start: Span,
    length: Span,
    camera: Camera,
    /// One run, or two to compare.
    runs: Vec<Run>,
    pub(crate) marks: Marks,
    /// For a game that is drawn in plain shapes.
    plain: Option<PlainKey>,
    pub(crate) rehearsal: Option<Rehearsal>,
}

#[derive(Serialize)]
struct Run {
    label: String,
    panes: Vec<Pane>,
    timeline: Timeline,
    findings: Findings,
}

#[derive(Serialize)]
struct PlainKey {
    shapes: Vec<KeyEntry>,
    grid: Vec<Stroke>,
    grid_px: u64,
}

/// Where the page's controls stand.
#[derive(Serialize)]
pub(crate) struct Controls {
    link: String,
    settings: BTreeMap<&'static str, String>,
    presets: &'static [&'static str],
    dials: Dials,
}

impl Replay {
    pub(crate) fn of(label: String, story: &Story) -> Self {
        let (take, mut findings) = (&story.take, story.findings.clone());
        let (timeline, mut marks) = (Timeline::of(take), Marks::default());
        findings.facts.extend(timeline.facts());
        let run = Run {
            label,
            panes: panes_of(take, story.camera, &mut marks),
            timeline,
            findings,
        };
        Self {
            setup: None,
            start: take.start.since_start(),
            length: take.length,
            camera: story.camera,
            runs: vec![run],
            marks,
            plain: PlainKey::of(&take.scenery),
            rehearsal: None,
        }
    }

    /// A comparison. `lab.html` makes its two runs in two workers, so `engine.js` does this too.
    pub(crate) fn beside(mut self, mut rival: Self) -> Self {
        let first_mark = self.marks.append(rival.marks);
        for pane in rival.runs.iter_mut().flat_map(|run| &mut run.panes) {
            pane.renumber_from(first_mark);
        }
        self.runs.extend(rival.runs);
        self.length = self.length.max(rival.length);
        self.camera = self.camera.with(rival.camera);
        self
    }
}

impl PlainKey {
    fn of(scenery: &Scenery) -> Option<Self> {
        let Scenery::Plain(plain) = scenery else {
            return None;
        };
        Some(Self {
            shapes: plain.key(),
            grid: plain.grid(),
            grid_px: plain.grid_px(),
        })
    }
}

impl Controls {
    pub fn of(setup: &Setup) -> Self {
        Self {
            link: replay_link::write(setup),
            settings: setup.settings().into_iter().collect(),
            presets: Link::PRESETS,
            dials: Dials::of(&setup.link),
        }
    }
}
