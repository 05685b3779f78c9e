//! The lessons. Each gives the real host and guest something to do, and says what came of it.

mod arrow;
mod buffer;
mod dodge;
mod door;
mod duels;
mod key_press;
mod lost_packet;
mod narrow;
mod stage;
mod swing;

use crate::choices::Lesson;
use crate::io;
use crate::rehearsal::Rehearsal;
use crate::replay::{Controls, Replay};
use crate::setup::Setup;
use crate::story::Story;

/// Plays and draws a setup, and the one that it is compared with.
pub(crate) fn replay(setup: &Setup) -> anyhow::Result<Replay> {
    let Some(rival) = setup.rival() else {
        return own_run(setup);
    };
    let [own, rival] = io::both(|| own_run(setup), || run(&rival));
    Ok(own?.beside(rival?))
}

/// The first run of a comparison, with all that the page needs besides.
pub(crate) fn own_run(setup: &Setup) -> anyhow::Result<Replay> {
    let story = tell(setup)?;
    let mut replay = Replay::of(setup.label(), &story);
    replay.setup = Some(Controls::of(setup));
    if setup.lesson == Lesson::Dodge {
        replay.rehearsal = Rehearsal::of(&story.take, &mut replay.marks);
    }
    Ok(replay)
}

pub(crate) fn run(setup: &Setup) -> anyhow::Result<Replay> {
    Ok(Replay::of(setup.label(), &tell(setup)?))
}

fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let mut story = match setup.lesson {
        Lesson::Dodge => dodge::tell(setup),
        Lesson::Swing => swing::tell(setup),
        Lesson::Buffer => buffer::tell(setup),
        Lesson::LostPacket => lost_packet::tell(setup),
        Lesson::Duels => duels::tell(setup),
        Lesson::Door => door::tell(setup),
        Lesson::Arrow => arrow::tell(setup),
        Lesson::Narrow => narrow::tell(setup),
    }?;
    stage::fit_length(&mut story);
    Ok(story)
}
