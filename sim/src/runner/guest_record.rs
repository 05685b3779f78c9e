//! What is noted of one guest as it plays.

use backswing_guest::{ConnectionError, Frame, GuestEvent, Summary};
use backswing_netem::LinkControl;
use backswing_shared::{Game, Goodbye, HostTime, Id};

use super::Context;
use crate::meter::Meter;
use crate::{GuestRun, SimSummary};

pub(super) struct GuestRecord<G: Game> {
    run: GuestRun<G>,
    meter: Meter,
    keep_records: bool,
}

impl<G: Game> GuestRecord<G> {
    pub fn new(link: LinkControl, keep_records: bool) -> Self {
        Self {
            run: GuestRun::new(link),
            meter: Meter::default(),
            keep_records,
        }
    }

    /// Takes a frame that was drawn.
    pub fn measure(&mut self, frame: &Frame<G>, context: &Context<G>) {
        if context.is_watched() {
            self.meter
                .measure(context.now.into(), frame, &context.truth);
        }
    }

    /// Takes the frame that a step is made in.
    pub fn note_step(&mut self, frame: &Frame<G>, context: &mut Context<G>) {
        self.run.id = frame.me.id;
        self.run.player = Some(frame.player.clone());
        let ledger = context.ledgers.entry(frame.me.id).or_default();
        ledger.handle_made(context.now.into(), self.keep_records);
    }

    pub fn note_event(&mut self, now: HostTime, event: &GuestEvent<G::Message>) {
        let run = &mut self.run;
        match event {
            _ if !self.keep_records => {}
            GuestEvent::Attacked(seen) => run.attacks.push(seen.record()),
            GuestEvent::Threatened(seen) => run.threats.push(seen.record()),
            GuestEvent::Corrected(correction) => run.corrections.push(correction.clone()),
            GuestEvent::Ruled(ruling) => run.rulings.push((now, ruling.clone())),
            GuestEvent::Message(message) => run.messages.push((now, message.clone())),
            GuestEvent::Received(arrival) => run.arrivals.push(*arrival),
            GuestEvent::Drew(frame) => run.frames.push(frame.clone()),
            _ => {}
        }
    }

    /// Hands over all that it has noted.
    pub fn finish(
        &mut self,
        ending: Result<Goodbye, ConnectionError>,
        guest: Summary,
        context: &mut Context<G>,
    ) -> GuestRun<G> {
        let empty = GuestRun::new(self.run.link.clone());
        let mut run = std::mem::replace(&mut self.run, empty);
        let mut ledger = context.ledgers.remove(&run.id).unwrap_or_default();
        run.ending = ending;
        if self.keep_records {
            run.steps = ledger.take_steps();
        }
        run.summary = SimSummary {
            guest,
            view_age_ms: self.meter.view_age_ms(),
            off_share: self.meter.off_share(),
            jumps: self.meter.jumps,
            input_delay_ms: ledger.input_delay.percentiles(),
            pacing_ms: ledger.pacing.percentiles(),
        };
        run
    }
}

impl<G: Game> GuestRun<G> {
    fn new(link: LinkControl) -> Self {
        Self {
            id: Id::default(),
            player: None,
            messages: Vec::new(),
            summary: SimSummary::default(),
            attacks: Vec::new(),
            threats: Vec::new(),
            corrections: Vec::new(),
            rulings: Vec::new(),
            arrivals: Vec::new(),
            steps: Vec::new(),
            frames: Vec::new(),
            link,
            ending: Ok(Goodbye::Left),
        }
    }
}
