//! Where there are no files, a simulation can't be asked for any.

use backswing_guest::GuestEvent;
use backswing_host::{Host, HostEvent};
use backswing_shared::Game;

use crate::runner::Plan;
use crate::{SimError, SimSummary};

pub(crate) struct HostFiles;

impl HostFiles {
    pub fn open(_: &Plan) -> Result<Self, SimError> {
        Ok(Self)
    }

    pub fn record_tick<G: Game>(&mut self, _: &Host<G>) {}

    pub fn record(&mut self, _: &HostEvent) {}

    pub fn finish(self) -> Result<(), SimError> {
        Ok(())
    }
}

pub(crate) struct GuestFiles;

impl GuestFiles {
    pub fn open(_: &Plan, _: &str) -> Result<Self, SimError> {
        Ok(Self)
    }

    pub fn record<Message>(&mut self, _: &GuestEvent<Message>) {}

    pub fn finish(self, _: &SimSummary) -> Result<(), SimError> {
        Ok(())
    }
}
