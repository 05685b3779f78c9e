//! `backswing-guest`: joins a host, with you at the keyboard.

use std::io::{self, BufRead, IsTerminal, Read};
use std::process::ExitCode;

use backswing_netem::Luck;
use backswing_shared::Invite;
use clap::Parser;
use tracing::Level;

use super::session::Plan;
use super::{PlayerFlags, display, play_in_window};
use crate::flags::{GuestFlags, OutputFlags};
use crate::invites;
use crate::stop::Stop;
use crate::terminal::{self, WrongCall, note};

/// More than any invite, with room for a message around it.
const LONGEST_ANSWER: u64 = 4096;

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
    /// The host's invite, or a file that holds it; without one, you are asked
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
    terminal::run(|Cli { invite, output, player, guest }| {
        terminal::start_logging(Level::WARN);
        let folder = output.guest_folder()?.map(Into::into);
        let invite = invite.as_deref().map(invites::read).transpose()?;
        // Before the question, so that nobody fetches an invite for nothing.
        let display = display::connect()?;
        let invite =
            invite.map_or_else(|| ask_for_invite(io::stdin().lock(), io::stdin().is_terminal()), Ok)?;
        note(&format!("Joining {}...", invite.address()));
        let plan = Plan {
            invite,
            options: guest.options().name(&player.name),
            recordings: player.recordings()?,
            link: (player.link, Luck::new(1, 0)),
            folder,
            frames: output.frames,
            duration: output.duration,
        };
        play_in_window(display, plan, &Stop::on_signals()?)
    })
}

/// A person at a terminal may try again. Anything else gets one try.
fn ask_for_invite(mut answers: impl BufRead, is_person: bool) -> Result<Invite, WrongCall> {
    note("Paste the host's invite, and press Enter:");
    loop {
        let mut answer = Vec::new();
        if !matches!((&mut answers).take(LONGEST_ANSWER).read_until(b'\n', &mut answer), Ok(1..)) {
            return Err(WrongCall("no invite was given; the host prints one when it starts".to_owned()));
        }
        match invites::find(&String::from_utf8_lossy(&answer)) {
            Err(cause) if is_person => note(&format!("That can't be used ({cause}). Try again:")),
            found => return found.map_err(WrongCall),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, SocketAddr};

    use backswing_shared::Identity;

    use super::*;

    #[test]
    fn a_person_is_asked_again_until_the_invite_is_whole() {
        let invite = Identity::generate().unwrap().invite(SocketAddr::from((Ipv4Addr::LOCALHOST, 47600)));
        let answers = format!("\n{}\nhere you go: {invite}\r\n", &invite.to_string()[..40]);
        assert!(ask_for_invite(answers.as_bytes(), true).is_ok_and(|answer| answer == invite));
        assert!(ask_for_invite(answers.as_bytes(), false).is_err());
        assert!(
            ask_for_invite(&b"hello\n"[..], true).is_err_and(|error| error.0.contains("no invite was given"))
        );
    }
}
