//! The same files as a real run's. A simulation outruns the disk, so it waits for it.

use backswing_guest::{GuestEvent, GuestLog};
use backswing_host::{Host, HostEvent, HostLog};
use backswing_shared::Game;
use backswing_shared::internal::logs::WhenFull;

use crate::runner::Plan;
use crate::{SimError, SimSummary};

pub(crate) struct HostFiles(Option<HostLog>);

impl HostFiles {
    pub fn open(plan: &Plan) -> Result<Self, SimError> {
        let open = |out| HostLog::create_with(out, WhenFull::Wait)?.frames(plan.frames);
        Ok(Self(plan.out.as_deref().map(open).transpose()?))
    }

    pub fn record_tick<G: Game>(&mut self, host: &Host<G>) {
        if let Some(log) = &mut self.0 {
            log.record_tick(host);
        }
    }

    pub fn record(&mut self, event: &HostEvent) {
        if let Some(log) = &mut self.0 {
            log.record(event);
        }
    }

    pub fn finish(self) -> Result<(), SimError> {
        Ok(self.0.map_or(Ok(()), HostLog::finish)?)
    }
}

pub(crate) struct GuestFiles(Option<GuestLog>);

impl GuestFiles {
    pub fn open(plan: &Plan, name: &str) -> Result<Self, SimError> {
        let open = |out| GuestLog::create_with(out, name, WhenFull::Wait)?.frames(plan.frames);
        Ok(Self(plan.out.as_deref().map(open).transpose()?))
    }

    pub fn record<Message>(&mut self, event: &GuestEvent<Message>) {
        if let Some(log) = &mut self.0 {
            log.record(event);
        }
    }

    pub fn finish(self, summary: &SimSummary) -> Result<(), SimError> {
        Ok(self.0.map_or(Ok(()), |log| log.finish(summary))?)
    }
}
