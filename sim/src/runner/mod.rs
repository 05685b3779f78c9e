//! Running a simulation: one loop that jumps from each moment at which something
//! happens to the next.
//!
//! The host and each guest are processes, which meet only through the network. Like a real
//! system's timers, time moves in whole milliseconds.

mod guest_process;
mod guest_record;
mod host_process;
mod logs;
mod network;

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use backswing_host::HostOptions;
use backswing_netem::{Link, Luck};
use backswing_shared::internal::quic::QuicSetup;
use backswing_shared::internal::test_switches::Techniques;
use backswing_shared::{Game, Id, Identity, Invite, TICKS_PER_SECOND};

use self::guest_process::GuestProcess;
use self::host_process::HostProcess;
use self::network::{HOST_ADDRESS, Network};
use crate::meter::Truth;
use crate::pause::Pauses;
use crate::steps::StepLedger;
use crate::{FailedJoin, GuestRun, Run, SimError, SimGuest};

/// The smallest step of time.
const GRAIN: Duration = Duration::from_millis(1);

/// The settings that don't depend on the game.
pub(crate) struct Plan {
    pub host: HostOptions,
    pub host_link: Option<Link>,
    pub allow_failed_joins: bool,
    pub seed: u64,
    pub duration: Duration,
    #[cfg(not(target_family = "wasm"))]
    pub out: Option<std::path::PathBuf>,
    pub frames: bool,
    pub frames_from: Duration,
    pub keep_records: bool,
    pub host_pauses: Pauses,
    pub techniques: Techniques,
    pub progress: Option<Box<dyn FnMut(Duration) -> bool>>,
}

/// What every process of one simulation can see.
struct Context<G: Game> {
    plan: Plan,
    /// On the host's clock.
    now: Duration,
    network: Network,
    invite: Invite,
    truth: Truth<G::Look>,
    ledgers: BTreeMap<Id, StepLedger>,
    /// Whether the run is to end early.
    is_cut_short: bool,
    /// Where each packet is written on its way out.
    buffer: Vec<u8>,
}

impl Plan {
    /// The host is endpoint zero.
    fn setup(&self, endpoint: u64) -> QuicSetup {
        let mut seed = [0; 32];
        seed[..8].copy_from_slice(&self.seed.to_le_bytes());
        seed[8..16].copy_from_slice(&endpoint.to_le_bytes());
        QuicSetup {
            techniques: self.techniques,
            seed: Some(seed),
        }
    }
}

pub(crate) fn run<G: Game>(
    game: G,
    guests: Vec<SimGuest<G>>,
    mut plan: Plan,
) -> Result<Run<G>, SimError> {
    let identity = Identity::from_parts([1; 32], [2; 16]).map_err(io::Error::other)?;
    let mut host = HostProcess::new(game, &identity, &plan)?;
    let mut context = Context {
        now: Duration::ZERO,
        network: Network::new(plan.host_link.take(), Luck::new(plan.seed, 0)),
        invite: identity.invite(HOST_ADDRESS),
        truth: Truth::new(host.host.present()),
        ledgers: BTreeMap::new(),
        is_cut_short: false,
        buffer: Vec::new(),
        plan,
    };
    let mut running = Vec::new();
    for (index, guest) in guests.into_iter().enumerate() {
        running.push(Box::new(GuestProcess::new(index, guest, &mut context)?));
    }

    let mut outcomes = BTreeMap::new();
    loop {
        context.network.change_links(context.now);
        if host.run(&mut context)? {
            if host.host.tick().0.is_multiple_of(TICKS_PER_SECOND) {
                context.report_progress();
            }
            if running.is_empty() && (context.now >= context.plan.duration || context.is_cut_short)
            {
                break;
            }
        }
        running.retain_mut(|guest| {
            let Some(outcome) = guest.run(&mut context).transpose() else {
                return true;
            };
            context.network.close_socket(guest.index);
            context.is_cut_short |= outcome
                .as_ref()
                .is_err_and(|error| !context.forgives(error));
            outcomes.insert(guest.index, outcome);
            false
        });

        // Timers go first. Packets that arrive in the same millisecond get a round of their own.
        if context.network.carry(context.now) {
            continue;
        }
        let wakes = running.iter().map(|guest| guest.wakes_at);
        let next = wakes
            .chain(context.network.next_event())
            .fold(host.wakes_at, Duration::min);
        context.now = context.now.max(round_up(next));
    }

    let mut run = host.finish(context.network.host_link())?;
    context.add_guests(&mut run, outcomes)?;
    Ok(run)
}

impl<G: Game> Context<G> {
    fn report_progress(&mut self) {
        if let Some(progress) = &mut self.plan.progress {
            self.is_cut_short |= !progress(self.now);
        }
    }

    /// Whether frames are being measured, and recorded if the plan says so.
    fn is_watched(&self) -> bool {
        self.now >= self.plan.frames_from
    }

    /// When a process that has just run, and wants to run again at `due`, does so.
    fn next_turn(&self, due: Duration) -> Duration {
        due.max(self.now + GRAIN)
    }

    /// Whether the rest play on after a guest has ended with `error`.
    fn forgives(&self, error: &SimError) -> bool {
        self.plan.allow_failed_joins && matches!(error, SimError::Join { .. })
    }

    fn add_guests(
        &self,
        run: &mut Run<G>,
        outcomes: BTreeMap<usize, Result<GuestRun<G>, SimError>>,
    ) -> Result<(), SimError> {
        for (index, outcome) in outcomes {
            match outcome {
                Ok(guest) => run.guests.push(guest),
                Err(SimError::Join { name, cause }) if self.plan.allow_failed_joins => {
                    run.failed_joins.push(FailedJoin { index, name, cause });
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

fn round_up(time: Duration) -> Duration {
    let milliseconds = time.as_nanos().div_ceil(GRAIN.as_nanos());
    Duration::from_millis(milliseconds.try_into().unwrap_or(u64::MAX))
}
