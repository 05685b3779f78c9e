//! A whole match: which bots play, and every other group of flags.

use backswing_host::MAX_GUESTS;
use backswing_netem::Link;
use clap::{Args, value_parser};

use super::bot_spec::BotSpec;
use super::guest::GuestFlags;
use super::host::HostFlags;
use super::output::OutputFlags;
use crate::process::terminal::WrongCall;

#[derive(Args, Clone)]
pub(crate) struct BotFlags {
    /// idle, strafe, dodge, attack, snipe, edge, fighter or a script file, and its link;
    /// may be repeated
    #[arg(long = "bot", value_name = "PATTERN[@LINK]")]
    pub bots: Vec<BotSpec>,
    /// Start this many of each
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = value_parser!(u16).range(1..=MAX_GUESTS as i64))]
    pub count: u16,
}

impl BotFlags {
    /// Every bot in order: those asked for, or else the `usual` ones.
    pub fn line_up(&self, usual: &[&str]) -> anyhow::Result<Vec<BotSpec>> {
        let mut kinds = self.bots.clone();
        if kinds.is_empty() {
            for text in usual {
                kinds.push(text.parse().map_err(WrongCall)?);
            }
        }
        let total = kinds.len() * usize::from(self.count);
        if total > MAX_GUESTS {
            return Err(WrongCall(format!(
                "that makes {total} bots, and a host takes at most {MAX_GUESTS} guests"
            ))
            .into());
        }
        Ok(kinds
            .into_iter()
            .flat_map(|kind| std::iter::repeat_n(kind, self.count.into()))
            .collect())
    }
}

/// A whole match: a host and its bots.
#[derive(Args, Clone)]
pub(crate) struct RunFlags {
    #[command(flatten)]
    pub bots: BotFlags,
    #[command(flatten)]
    pub output: OutputFlags,
    #[command(flatten)]
    pub host: HostFlags,
    #[command(flatten)]
    pub guest: GuestFlags,
}

#[derive(Args, Clone)]
pub(crate) struct HostLinkFlag {
    /// One link that all bots share, on top of their own: the host's line.
    /// down. is towards the bots
    #[arg(long, value_name = "LINK")]
    pub host_link: Option<Link>,
}

/// A match of bots alone, so that the host's line can be chosen too.
#[derive(Args)]
pub(crate) struct TrialFlags {
    #[command(flatten)]
    pub shared: HostLinkFlag,
    #[command(flatten)]
    pub run: RunFlags,
}

impl RunFlags {
    /// The bots. A script's own scene and seed stand in for flags that weren't given.
    pub fn line_up(&mut self, usual: &[&str]) -> anyhow::Result<Vec<BotSpec>> {
        let bots = self.bots.line_up(usual)?;
        for script in bots.iter().filter_map(BotSpec::script) {
            self.host.scene = self.host.scene.or(script.scene);
            self.host.seed = self.host.seed.or(script.seed);
        }
        Ok(bots)
    }
}
