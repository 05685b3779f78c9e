//! `backswing-guest`: joins a host, with you at the keyboard.

use std::path::PathBuf;
use std::process::ExitCode;

use backswing_netem::Luck;
use backswing_shared::Invite;
use clap::Parser;
use tracing::Level;

use crate::options::invites;
use crate::options::{DEFAULT_SEED, GuestFlags, OutputFlags};
use crate::process::stop::Stop;
use crate::process::terminal::{self, note};
use crate::session::join::Entry;
use crate::window::{Lobby, Plan, PlayerFlags, ask_in_window, display, play_in_window};

const EXAMPLES: &str = "\
Keys: WASD or arrows move, the mouse aims, left click or J swings, right click or K shoots,
Space rolls, Tab shows the netcode, and Esc leaves.

Examples:
  backswing-guest
  backswing-guest invite.txt --name north
  backswing-guest invite.txt --link far --record my-fight.txt --out run";

/// Joins a host in a window, with you at the keyboard.
#[derive(Parser)]
#[command(name = "backswing-guest", version, after_help = EXAMPLES)]
struct Cli {
    /// The host's invite, or a file that holds it; without one, paste it in the window
    invite: Option<String>,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    player: PlayerFlags,
    #[command(flatten)]
    guest: GuestFlags,
}

/// Runs the executable.
pub fn main() -> ExitCode {
    terminal::run(run)
}

fn run(cli: Cli) -> anyhow::Result<()> {
    let Cli {
        invite,
        output,
        player,
        guest,
    } = cli;
    terminal::start_logging(Level::WARN);
    let folder: Option<PathBuf> = output.guest_folder()?.map(Into::into);
    let invite = invite.as_deref().map(invites::read).transpose()?;
    // These fail before the question, so that nobody fetches an invite for nothing.
    let display = match invite {
        Some(_) => display::connect()?,
        None => display::connect_with_clipboard()?,
    };
    drop(player.recordings()?);

    let name = player.name.clone();
    let plan = move |invite: Invite, name: &str, matches_played: u32| {
        // The logs of one match never share a folder with another's.
        let folder = folder.as_ref().map(|folder| match matches_played {
            0 => folder.clone(),
            played => folder.join(format!("match-{}", played + 1)),
        });
        let entry = Entry {
            invite,
            options: guest.options().name(name),
            link: player.link.clone(),
            luck: Luck::new(DEFAULT_SEED, 0),
            folder,
            frames: output.frames,
        };
        Ok(Plan {
            entry,
            duration: output.duration,
            recordings: player.recordings()?,
        })
    };
    let stop = Stop::on_signals()?;
    match invite {
        Some(invite) => {
            note(&format!("Joining {}...", invite.address()));
            play_in_window(display, plan(invite, &name, 0)?, &stop)
        }
        None => {
            note("Paste the host's invite, in the window or here, and press Enter:");
            ask_in_window(display, Lobby::new(name, Box::new(plan), stop)?)
        }
    }
}
