//! The host's game and its netcode settings.

use backswing_arena::{Arena, Scene};
use backswing_host::HostOptions;
use backswing_shared::{DodgeRule, LateTarget, MaxRewind, TICKS_PER_SECOND, Tuning};
use clap::{Args, value_parser};

use super::arguments::{Arguments, flag};

pub(crate) const DEFAULT_SEED: u64 = 1;

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Host options")]
pub(crate) struct HostFlags {
    /// classic or sharp: the defaults for the host and its guests [default: classic]
    #[arg(long)]
    pub tuning: Option<Tuning>,
    /// dungeon, waves, dummy, post, swarm:N, field:N, dodge or duel [default: waves]
    #[arg(long)]
    pub scene: Option<Scene>,
    /// Decides the creatures' choices, and those of any bots and links in the same run [default: 1]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// Snapshots a second, 1 to 60 [classic: 30, sharp: 60]
    #[arg(long, value_name = "HZ")]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(TICKS_PER_SECOND)))]
    pub snapshot_rate: Option<u32>,
    /// How far back hits are judged: a time up to 1s, or auto [classic: 150ms, sharp: auto]
    #[arg(long, value_name = "T|auto")]
    pub max_rewind: Option<MaxRewind>,
    /// seen or host: whose picture decides whether a bullet hit [default: seen]
    #[arg(long, value_name = "RULE")]
    pub dodge_rule: Option<DodgeRule>,
    /// estimate or wait: what to do when a targeted player's steps are late [default: estimate]
    #[arg(long, value_name = "RULE")]
    pub late_target: Option<LateTarget>,
}

impl HostFlags {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(DEFAULT_SEED)
    }

    pub fn game(&self) -> Arena {
        Arena::new(self.scene.unwrap_or_default(), self.seed())
    }

    pub fn options(&self) -> HostOptions {
        let mut options = HostOptions::default()
            .tuning(self.tuning.unwrap_or_default())
            .dodge_rule(self.dodge_rule.unwrap_or_default())
            .late_target(self.late_target.unwrap_or_default());
        if let Some(rate) = self.snapshot_rate {
            options = options.snapshot_rate(rate);
        }
        if let Some(cap) = self.max_rewind {
            options = options.max_rewind(cap);
        }
        options
    }

    pub fn arguments(&self) -> Arguments {
        [
            flag("tuning", self.tuning),
            flag("scene", self.scene),
            flag("seed", self.seed),
            flag("snapshot-rate", self.snapshot_rate),
            flag("max-rewind", self.max_rewind),
            flag("dodge-rule", self.dodge_rule),
            flag("late-target", self.late_target),
        ]
        .concat()
    }
}
