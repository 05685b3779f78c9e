//! The playout buffer's bargain: a longer one guesses less, and shows an older world.

use backswing_arena::draw::Area;
use backswing_arena::{Arena, Input, Scene};
use backswing_guest::Frame;
use backswing_shared::{FrameRecord, HostTime, Span};
use backswing_sim::SimGuest;

use super::stage::{Performance, Plan, SETTLED};
use crate::findings::{Findings, Place, Tone, counted, pixels};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Take, WrongGuess, age, drawn_at, is_guessed};
use crate::timeline::mean;

/// Long enough to hold one of the presets' stalls, wherever the seed puts it.
const LENGTH: Span = Span::ms(4200);
/// Enough that some are always in sight.
const CREATURES: u16 = 40;
/// Near enough that a guess which is a few pixels off can be seen.
pub const CLOSE_UP: Camera =
    Camera::fixed(Area::new(160, 125, 160, 90), Area::new(60, 100, 360, 140));
/// Only the worst dry spells get a line each.
const SPELLS_TOLD: usize = 4;

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let start = HostTime::START + SETTLED;
    let guests = [(); 2].map(|()| SimGuest::new(|_: &Frame<Arena>| Input::default()));
    let plan = Plan::new(setup, Scene::Swarm(CREATURES), start, LENGTH);
    let take = Performance::of(setup, plan, guests)?.take(start, LENGTH)?;
    Ok(Story {
        findings: explain(&take),
        take,
        camera: CLOSE_UP,
    })
}

/// Some frames in a row that were drawn past the newest snapshot.
struct DrySpell<'a> {
    frames: usize,
    /// Its worst guess in sight, in units, and the frame that has it.
    error: i32,
    worst: &'a FrameRecord,
}

impl<'a> DrySpell<'a> {
    fn of(take: &Take, frames: &'a [FrameRecord]) -> Option<Self> {
        let with_error = frames.iter().map(|frame| {
            let guesses = take.wrong_guesses(frame, CLOSE_UP);
            (
                guesses.iter().map(WrongGuess::error).max().unwrap_or(0),
                frame,
            )
        });
        let (error, worst) = with_error.max_by_key(|&(error, _)| error)?;
        is_guessed(worst).then_some(Self {
            frames: frames.len(),
            error,
            worst,
        })
    }

    fn text(&self) -> String {
        let result = match self.error {
            0 => "No guess in sight is over 2 px off.".to_owned(),
            error => format!("The worst guess in sight is {} off.", pixels(error)),
        };
        let frames = counted(self.frames, "frame");
        format!("The next snapshot is late, so your screen has to guess for {frames}. {result}")
    }
}

fn explain(take: &Take) -> Findings {
    let mut findings = Findings::default();
    let frames = take.shown(&take.you().frames);
    let mut spells: Vec<_> = frames
        .chunk_by(|a, b| is_guessed(a) == is_guessed(b))
        .filter_map(|frames| DrySpell::of(take, frames))
        .collect();
    spells.sort_by_key(|spell| std::cmp::Reverse((spell.error, spell.frames)));
    for (rank, spell) in spells.iter().take(SPELLS_TOLD).enumerate() {
        let t = take.time(drawn_at(spell.worst)).max(Span::ZERO);
        findings.note(t, Place::You, spell.text());
        if rank == 0 {
            findings.stress_noted(t);
        }
    }

    let age = mean(frames.iter().map(age)).unwrap_or_default();
    let buffer = mean(frames.iter().map(|frame| frame.buffer.max(Span::ZERO))).unwrap_or_default();
    let guessing = match spells.iter().map(|spell| spell.frames).sum() {
        0 => "never had to guess".to_owned(),
        guessed => format!(
            "had to guess in {guessed} of {}",
            counted(frames.len(), "frame")
        ),
    };
    findings.conclude(
        Tone::Plain,
        format!(
            "Your screen showed the world {age} late, {buffer} of it on purpose, and {guessing}."
        ),
    );
    findings
}
