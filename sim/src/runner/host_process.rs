//! The simulated host: its turn in the loop, and what is kept of each tick.

use std::time::Duration;

use backswing_host::internal::{Probe, QuicServer};
use backswing_host::{Host, HostEvent, Notice};
use backswing_netem::LinkControl;
use backswing_shared::{FrameRecord, Game, HitRecord, Identity};

use super::logs::HostFiles;
use super::{Context, Plan};
use crate::{Run, SimError};

pub(super) struct HostProcess<G: Game> {
    pub host: Host<G>,
    /// When it next runs, unless a packet comes first.
    pub wakes_at: Duration,
    quic: QuicServer,
    files: HostFiles,
    decisions: Vec<HitRecord>,
    notices: Vec<Notice>,
    frames: Vec<FrameRecord>,
}

impl<G: Game> HostProcess<G> {
    pub fn new(game: G, identity: &Identity, plan: &Plan) -> Result<Self, SimError> {
        Ok(Self {
            host: Host::new(game, plan.host.clone().simulated(plan.techniques)),
            wakes_at: Duration::ZERO,
            quic: QuicServer::new(identity, plan.setup(0))?,
            files: HostFiles::open(plan)?,
            decisions: Vec::new(),
            notices: Vec::new(),
            frames: Vec::new(),
        })
    }

    /// Takes its turn, and says whether that included a tick.
    pub fn run(&mut self, context: &mut Context<G>) -> Result<bool, SimError> {
        let now = context.now;
        if let Some(thaw) = context.plan.host_pauses.until(now) {
            self.wakes_at = thaw;
            return Ok(false);
        }
        while let Some(packet) = context.network.receive_at_host() {
            self.quic.handle_packet(now, packet);
        }
        let is_due = self.quic.poll_timeout(&self.host) <= now;
        let has_ticked = is_due && self.quic.handle_timeout(now, &mut self.host);
        while let Some(transmit) = self.quic.poll_transmit(now, 1, &mut context.buffer) {
            context
                .network
                .send_from_host(now, &transmit, &context.buffer);
        }
        if has_ticked {
            self.take_tick(context)?;
        }
        self.wakes_at = context.next_turn(self.quic.poll_timeout(&self.host));
        Ok(has_ticked)
    }

    /// The host's side of the run.
    pub fn finish(self, host_link: Option<LinkControl>) -> Result<Run<G>, SimError> {
        self.files.finish()?;
        Ok(Run {
            game: self.host.into_game(),
            decisions: self.decisions,
            notices: self.notices,
            frames: self.frames,
            guests: Vec::new(),
            failed_joins: Vec::new(),
            host_link,
        })
    }

    fn take_tick(&mut self, context: &mut Context<G>) -> Result<(), SimError> {
        context.truth.push(self.host.present());
        self.files.record_tick(&self.host);
        let keep = context.plan.keep_records;
        if keep && context.plan.frames && context.is_watched() {
            let present = self.host.view_at(self.host.tick().time());
            self.frames.push(FrameRecord::of_host::<G>(&present));
        }
        while let Some(event) = self.host.poll_event() {
            self.files.record(&event);
            match event {
                HostEvent::Decided(record) if keep => self.decisions.push(record),
                HostEvent::Noticed(notice) if keep => self.notices.push(notice),
                HostEvent::WorldTooLarge(error) => return Err(error.into()),
                HostEvent::NotSent(error) => return Err(SimError::NotSent(error)),
                HostEvent::Probe(probe) => {
                    let (Probe::Arrived { player, .. }
                    | Probe::Applied { player, .. }
                    | Probe::Withheld { player, .. }) = probe;
                    context
                        .ledgers
                        .entry(player)
                        .or_default()
                        .handle_probe(probe);
                }
                _ => {}
            }
        }
        Ok(())
    }
}
