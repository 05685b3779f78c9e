//! `backswing-bots`: joins a host with scripted guests.

use std::process::ExitCode;
use std::rc::Rc;

use anyhow::Context;
use backswing_guest::Summary;
use backswing_netem::Luck;
use backswing_shared::{Goodbye, Invite};
use clap::{Args, Parser};
use tracing::Level;

use crate::flags::{BotFlags, BotSpec, DEFAULT_SEED, GuestFlags, OutputFlags};
use crate::join::Joined;
use crate::stop::Stop;
use crate::terminal::{self, WrongCall, block_on, print};
use crate::{invites, report};

const EXAMPLES: &str = "\
A link is a preset (none clean jittery lossy stalls everything far), settings, or both.
`backswing-netem --help` lists the settings.

Examples:
  backswing-bots invite.txt --bot fighter@everything --bot snipe@far --duration 30s
  backswing-bots invite.txt --bot strafe@delay=80ms,loss=5% --count 8
  backswing-bots invite.txt --bot examples/scripts/sidestep.txt@clean --out run";

/// Joins a host with bots, each a real guest on a link of its own.
#[derive(Parser)]
#[command(name = "backswing-bots", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    args: BotsArgs,
}

#[derive(Args)]
pub(crate) struct BotsArgs {
    /// The host's invite, a file that holds it, or - to read it from standard input
    pub invite: String,
    #[command(flatten)]
    bots: BotFlags,
    /// Decides the bots' choices and their links' luck
    #[arg(long, value_name = "N", default_value_t = DEFAULT_SEED)]
    seed: u64,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    guest: GuestFlags,
}

/// Runs the executable.
pub fn main() -> ExitCode {
    terminal::run(|Cli { args }| {
        terminal::start_logging(Level::INFO);
        let invite = invites::read(&args.invite)?;
        let (summaries, outcome) = run(args, invite, 1, &Stop::on_signals()?)?;
        if !summaries.is_empty() {
            print(&report::table(&summaries).to_string())?;
        }
        outcome
    })
}

/// Plays the bots, numbered from `first`. It gives the summary of each that joined, and the
/// first failure.
pub(crate) fn run(
    args: BotsArgs,
    invite: Invite,
    first: u64,
    stop: &Stop,
) -> anyhow::Result<(Vec<Summary>, anyhow::Result<()>)> {
    let bots = args.bots.line_up(&[])?;
    if bots.is_empty() {
        return Err(WrongCall("name at least one bot, as in --bot fighter@jittery".to_owned()).into());
    }
    args.output.guest_folder()?;
    tracing::info!("joining {}", invite.address());
    let team = Rc::new(Team { args, invite, stop: stop.clone() });
    block_on(async {
        let tasks: Vec<_> = (first..)
            .zip(bots)
            .map(|(number, bot)| tokio::task::spawn_local(team.clone().play(number, bot)))
            .collect();
        let (mut summaries, mut outcome) = (Vec::new(), Ok(()));
        for (number, task) in (first..).zip(tasks) {
            let (summary, result) = task.await?;
            summaries.extend(summary);
            outcome = outcome.and(result.with_context(|| format!("bot-{number}")));
        }
        Ok((summaries, outcome))
    })
}

struct Team {
    args: BotsArgs,
    invite: Invite,
    stop: Stop,
}

impl Team {
    async fn play(self: Rc<Self>, number: u64, spec: BotSpec) -> (Option<Summary>, anyhow::Result<()>) {
        let BotsArgs { seed, output, guest, .. } = &self.args;
        let options = guest.options().name(&format!("bot-{number}"));
        let link = (spec.link.clone(), Luck::new(*seed, number));
        let joined = tokio::select! {
            () = self.stop.wait(None) => return (None, Ok(())),
            joined = Joined::new(&self.invite, options, link, (output.out.as_deref(), output.frames)) => joined,
        };
        let joined = match joined {
            Ok(joined) => joined,
            Err(error) => {
                // A run with a bot missing isn't the run that was asked for.
                self.stop.ask();
                return (None, Err(error));
            }
        };
        let name = joined.client.handle().name();
        tracing::info!("{name} joined, as {}", spec.text);

        let (summary, ending) =
            joined.play(&mut spec.bot(*seed, number), self.stop.wait(output.duration)).await;
        match &ending {
            Ok(Goodbye::Left) | Err(_) => {}
            Ok(reason) => tracing::info!("{name} stopped: {reason}"),
        }
        (Some(summary), ending.map(drop))
    }
}
