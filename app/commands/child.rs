//! `backswing child`, which is hidden: a host or a bot that `demo` or `play` has started.

use clap::Subcommand;
use tracing::Level;

use crate::commands::bots::{self, BotsArgs};
use crate::commands::host::{self, HostArgs};
use crate::options::invites;
use crate::process::stop::Stop;
use crate::process::terminal;

/// What a child is started as.
#[derive(Subcommand)]
pub(crate) enum Role {
    Host(Box<HostArgs>),
    Bot {
        #[arg(long)]
        number: u64,
        #[command(flatten)]
        args: BotsArgs,
    },
}

/// Calls the same functions as the separate executables.
pub(crate) fn run(role: Role) -> anyhow::Result<()> {
    terminal::start_logging(Level::WARN);
    match role {
        Role::Host(args) => host::run(&args, &Stop::on_signals()?.with_parent()?),
        Role::Bot { number, args } => {
            // The invite comes on standard input, so it is read before that is watched.
            let invite = invites::read(&args.invite)?;
            let stop = Stop::on_signals()?.with_parent()?;
            bots::run(args, invite, number, &stop)?.outcome
        }
    }
}
