//! The keyboard guest: `backswing-guest`, and `backswing play`.
//!
//! Two threads share the work. The guest's own, a `GuestThread` (`session`), makes sixty steps a
//! second and talks to the host. The window's (`shell`) hears keys and draws, at the screen's rate.
//! Keys reach the guest through its `Controls`, which its `pilot` reads at each step. What is
//! drawn, and what each key does, is in `backswing-screen`, which the browser's page uses too.
//! With no invite, the window starts in the `lobby`, and goes back there if the match is cut short.

pub mod display;
mod join_screen;
mod link_meter;
mod lobby;
mod pilot;
mod recording;
mod session;
mod shell;

use std::path::PathBuf;

use anyhow::Result;
use backswing_guest::Figures;
use backswing_netem::Link;
use backswing_shared::Goodbye;
use winit::event_loop::EventLoop;

pub(crate) use self::lobby::Lobby;
use self::recording::Recordings;
pub(crate) use self::session::Plan;
use self::session::Session;
use crate::process::stop::Stop;
use crate::process::terminal::{note, print};
use crate::session::join::Played;
use crate::session::report;

/// What a person chooses about their own player.
#[derive(clap::Args)]
#[command(next_help_heading = "Player options")]
pub(crate) struct PlayerFlags {
    /// The name over your head
    #[arg(long, default_value = "player")]
    pub name: String,
    /// Play through a simulated link, such as far or delay=80ms,loss=5%
    #[arg(long, default_value = "none")]
    pub link: Link,
    /// Save what you press as a script that a bot can replay
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save the link that you meet as a CSV that trace=FILE can replay
    #[arg(long, value_name = "FILE")]
    record_link: Option<PathBuf>,
}

impl PlayerFlags {
    pub fn recordings(&self) -> Result<Recordings> {
        Recordings::create(self.record.as_deref(), self.record_link.as_deref())
    }
}

/// Joins, plays in a window until the match or the person is done, and says how it went.
pub(crate) fn play_in_window(display: EventLoop<()>, plan: Plan, stop: &Stop) -> Result<()> {
    let Some(session) = Session::join(plan, stop)? else {
        return Ok(());
    };
    shell::show(display, None, Some(session))
}

/// The same, with an invite that the person has yet to give.
pub(crate) fn ask_in_window(display: EventLoop<()>, lobby: Lobby) -> Result<()> {
    shell::show(display, Some(lobby), None)
}

/// Leaves a match, and tells the terminal how it went.
fn conclude(session: Session) -> Result<Goodbye> {
    let Played { summary, ending } = session.leave();
    let Figures {
        attacks,
        seen_hits,
        seen_hits_counted,
        clamped,
        ..
    } = summary.figures;
    print(&format!(
        "Attacks: {attacks}. Seen to land: {seen_hits}. \
         Counted by the host: {seen_hits_counted}. Clamped: {clamped}. Connection: {}.",
        summary.way
    ))?;
    if report::are_many_clamped(attacks, clamped) {
        print(&format!(
            "The host's rewind cap was too short for your link. {}",
            report::CLAMP_ADVICE
        ))?;
    }
    let reason = ending?;
    if reason != Goodbye::Left {
        note(&format!("Stopped: {reason}."));
    }
    Ok(reason)
}
