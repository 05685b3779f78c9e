//! The guest's core. It does no I/O and reads no clock.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use backswing_shared::internal::{
    Allowance, Hello, MAX_MESSAGE_UP, Malformed, ToGuest, ToHost, Welcome, clean_name, pack, unpack,
};
use backswing_shared::{Channel, Game, HostTime, Id, MAX_ENTITIES, Playout, Prediction, Ruling, Span, Step};
use bytes::Bytes;

use crate::events::Outbox;
use crate::play::{Play, Table};
use crate::snapshots::Snapshots;
use crate::step_clock::PAUSE;
use crate::{Figures, Frame, GuestEvent, GuestOptions, Readings};

/// After a pause, what arrives within this time had been waiting for us.
const BACKLOG_TIME: Span = Span::ms(50);

/// How many events may wait for their moment, and how many hits for their verdict.
const MAX_WAITING: usize = 4096;

/// Several times what the busiest honest host sends, with room for all that a stall can hold.
const MESSAGES_PER_SECOND: i64 = 20_000;
const SNAPSHOTS_PER_SECOND: i64 = 250;
const BURST_SECONDS: i64 = 5;

/// One player's end of a match.
///
/// [`Client`](crate::Client) runs one over QUIC. To run one over anything else:
///
/// 1. Call [`handle_connect`](Self::handle_connect) for each new connection, and
///    [`handle_message`](Self::handle_message) for each of its messages, as it arrives.
/// 2. At [`next_step`](Self::next_step), and for as long as [`poll_step`](Self::poll_step) gives
///    a frame, call [`step`](Self::step) with the player's input.
/// 3. Call [`frame`](Self::frame) whenever you draw, at any rate.
/// 4. Drain [`poll_transmit`](Self::poll_transmit) and [`poll_event`](Self::poll_event).
///
/// `now` is the time since any fixed moment. It needs no agreement with the host's clock.
pub struct Guest<G: Game> {
    options: GuestOptions,
    token: [u8; 16],
    name: String,
    /// From the host's welcome on.
    table: Option<Table<G>>,
    /// From the first snapshot on.
    play: Option<Play<G>>,
    /// The first step of this connection.
    first_step: Step,
    /// What earlier connections got to.
    earlier_view: Option<HostTime>,
    earlier_applied: u64,
    /// The step and target of each hit that we saw, until the host has ruled on it.
    seen_hits: VecDeque<(Step, Id)>,
    last_call: Span,
    backlog_until: Span,
    stage: Stage,
    message_rate: Allowance,
    snapshot_rate: Allowance,
    out: Outbox<G::Message>,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Knocking,
    Seated,
    Leaving,
    Gone,
}

/// The host sent something that no host of this version would.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the host sent {0}")]
pub struct ProtocolError(pub(crate) &'static str);

/// A message of the game's own is too large to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a message of {0} bytes is over the limit of {MAX_MESSAGE_UP}")]
pub struct MessageTooLarge(usize);

impl<G: Game> Guest<G> {
    /// A guest that has yet to connect. Make `token` up at random: whoever shows it to the host
    /// gets this guest's player.
    pub fn new(options: GuestOptions, token: [u8; 16]) -> Self {
        Self {
            name: options.name.clone(),
            options,
            token,
            table: None,
            play: None,
            first_step: Step(0),
            earlier_view: None,
            earlier_applied: 0,
            seen_hits: VecDeque::new(),
            last_call: Span::ZERO,
            backlog_until: Span::ZERO,
            stage: Stage::Knocking,
            message_rate: Allowance::new(MESSAGES_PER_SECOND, MESSAGES_PER_SECOND * BURST_SECONDS),
            snapshot_rate: Allowance::new(SNAPSHOTS_PER_SECOND, SNAPSHOTS_PER_SECOND * BURST_SECONDS),
            out: Outbox { transmits: VecDeque::new(), events: VecDeque::new(), figures: Figures::default() },
        }
    }

    /// Starts on a new connection. Until the host answers, frames show the last one's picture.
    pub fn handle_connect(&mut self) {
        self.first_step = self.play.as_ref().map_or(self.first_step, |play| play.predictor.next_step());
        self.stage = Stage::Knocking;
        self.out.transmits.clear();
        let name = self.options.name.clone();
        self.tell(&ToHost::Hello(Hello {
            game: G::NAME.to_owned(),
            name,
            token: self.token,
            first_step: self.first_step,
        }));
    }

    /// Takes one whole message. After an error, close the connection.
    pub fn handle_message(
        &mut self,
        now: Duration,
        channel: Channel,
        bytes: &[u8],
    ) -> Result<(), ProtocolError> {
        let now = self.note_time(now);
        let handled = match channel {
            _ if !self.message_rate.spend(HostTime::START + now, 1) => {
                Err(Malformed("messages faster than any game needs"))
            }
            Channel::Datagram => self.handle_datagram(now, bytes),
            Channel::Reliable => unpack(bytes).and_then(|message| self.handle_reliable(message)),
        };
        handled.map_err(|Malformed(cause)| ProtocolError(cause))
    }

    /// When [`poll_step`](Self::poll_step) next has something to do. Nothing, before the first snapshot.
    pub fn next_step(&self) -> Option<Duration> {
        let play = self.play.as_ref().filter(|_| matches!(self.stage, Stage::Seated | Stage::Leaving))?;
        Some(play.steps.next_due().to_duration())
    }

    /// If a step is due, the frame for it to act on. That is the last one that you drew, or a new
    /// one if you aren't drawing.
    pub fn poll_step(&mut self, now: Duration) -> Option<Frame<G>> {
        let is_due = self.next_step().is_some_and(|due| due <= now);
        let now = self.note_time(now);
        let (table, play) = self.table.as_mut().zip(self.play.as_mut()).filter(|_| is_due)?;
        if self.stage == Stage::Leaving {
            play.send(now, true, table, &mut self.out);
            return None;
        }
        play.look(now, table, &self.options, &mut self.out)
    }

    /// Makes the step that [`poll_step`](Self::poll_step) offered. Your player moves at once.
    pub fn step(&mut self, now: Duration, input: G::Input) {
        let (Stage::Seated, Some(table), Some(play)) = (self.stage, &self.table, &mut self.play) else {
            return;
        };
        for seen in play.step(now.into(), input, table, &mut self.out) {
            self.out.figures.attacks += 1;
            if let Some(target) = seen.decision.hit() {
                self.out.figures.seen_hits += 1;
                push_bounded(&mut self.seen_hits, (seen.step, target));
            }
            self.out.events.push_back(GuestEvent::Attacked(seen));
        }
    }

    /// What to draw now. Nothing, before the first snapshot.
    pub fn frame(&mut self, now: Duration) -> Option<Frame<G>> {
        self.play.as_mut()?.watch(now.into(), self.table.as_mut()?, &self.options, &mut self.out)
    }

    /// Sends a reliable message to the game on the host.
    pub fn send(&mut self, message: G::Message) -> Result<(), MessageTooLarge> {
        let bytes = pack(&ToHost::Game(message));
        if bytes.len() > MAX_MESSAGE_UP {
            return Err(MessageTooLarge(bytes.len()));
        }
        self.out.transmits.push_back((Channel::Reliable, bytes));
        Ok(())
    }

    /// Stops stepping, and asks the host for the last verdicts. Go on polling until
    /// [`has_left`](Self::has_left), or until you tire of waiting.
    pub fn leave(&mut self) {
        if let (Stage::Seated, Some(play)) = (self.stage, &self.play) {
            self.tell(&ToHost::Leaving(play.predictor.next_step()));
            self.stage = Stage::Leaving;
        } else if self.stage != Stage::Leaving {
            self.stage = Stage::Gone;
        }
    }

    /// Whether there is nothing more to wait for, after [`leave`](Self::leave).
    pub fn has_left(&self) -> bool {
        self.stage == Stage::Gone
    }

    /// The next message to send.
    pub fn poll_transmit(&mut self) -> Option<(Channel, Bytes)> {
        self.out.transmits.pop_front()
    }

    /// The next thing that happened. Events wait until they are polled, so poll them all.
    pub fn poll_event(&mut self) -> Option<GuestEvent<G::Message>> {
        self.out.events.pop_front()
    }

    /// The name that the host gave us, or until then the one that we ask for.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The counts so far.
    pub fn figures(&self) -> &Figures {
        &self.out.figures
    }

    /// How things stand. Nothing, before the first snapshot.
    pub fn readings(&self, now: Duration) -> Option<Readings> {
        Some(self.play.as_ref()?.readings(now.into(), self.table.as_ref()?, &self.options))
    }

    /// Changes the playout rule during play. The drawing clock slews to the new target.
    pub fn set_playout(&mut self, playout: Playout) {
        self.options.playout = Some(playout);
        self.play.iter_mut().for_each(|play| play.buffer.set_rule(playout));
    }

    /// Changes the prediction mode during play.
    pub fn set_prediction(&mut self, prediction: Prediction) {
        self.options.prediction = prediction;
    }

    fn tell(&mut self, message: &ToHost<G::Message>) {
        self.out.transmits.push_back((Channel::Reliable, pack(message)));
    }

    /// We are called on every step, so a long gap between calls means that we were paused.
    fn note_time(&mut self, now: Duration) -> Span {
        let now = Span::from(now);
        if now - std::mem::replace(&mut self.last_call, now) > PAUSE {
            self.backlog_until = now + BACKLOG_TIME;
        }
        now
    }

    fn handle_datagram(&mut self, now: Span, bytes: &[u8]) -> Result<(), Malformed> {
        // A snapshot can overtake the welcome. The next one will do as well.
        let Some(table) = self.table.as_mut().filter(|_| self.stage != Stage::Knocking) else {
            return Ok(());
        };
        let Some(whole) = table.snapshots.handle_datagram(now, bytes)? else { return Ok(()) };
        if !self.snapshot_rate.spend(HostTime::START + now, 1) {
            return Err(Malformed("snapshots faster than it can tick"));
        }
        self.out.figures.snapshots_received += 1;
        if !whole.is_newest {
            return Ok(());
        }
        match &mut self.play {
            Some(play) if now < self.backlog_until => play.buffer.handle_stale_snapshot(whole.tick),
            Some(play) => play.buffer.handle_snapshot(now, whole.tick),
            None => {}
        }
        let play = (self.play).get_or_insert_with(|| {
            Play::new(now, &whole, table, self.first_step, self.earlier_view, &self.options)
        });
        let applied = whole.head.next_step.since(self.first_step).saturating_sub(whole.head.dropped_steps);
        play.handle_newest(now, whole, table, &self.options, &mut self.out);
        self.note_applied(applied);
        Ok(())
    }

    fn handle_reliable(&mut self, message: ToGuest<G>) -> Result<(), Malformed> {
        match (message, self.table.as_mut().filter(|_| self.stage != Stage::Knocking)) {
            (ToGuest::Welcome(welcome), None) => self.sit_down(welcome),
            (ToGuest::Welcome(_), _) | (_, None) => return Err(Malformed("a welcome out of turn")),
            (ToGuest::Roster(id, name), Some(table)) => {
                let names = Arc::make_mut(&mut table.names);
                names.remove(&id);
                names.extend(name.map(|name| (id, clean_name(&name))));
                if names.len() > MAX_ENTITIES {
                    return Err(Malformed("more names than a world can hold"));
                }
            }
            (ToGuest::Event(tick, event), Some(table)) => push_bounded(&mut table.events, (tick, event)),
            (ToGuest::Ruling(ruling), Some(table)) => {
                if ruling.player == table.id && !ruling.threat {
                    self.count_verdict(&ruling);
                }
                self.out.events.push_back(GuestEvent::Ruled(ruling));
            }
            (ToGuest::Game(message), _) => self.out.events.push_back(GuestEvent::Message(message)),
            (ToGuest::Farewell(applied), _) => {
                self.note_applied(applied);
                self.stage = Stage::Gone;
            }
        }
        Ok(())
    }

    fn sit_down(&mut self, Welcome { id, name, tuning, level }: Welcome<G::Level>) {
        self.name = clean_name(&name);
        if let Some(earlier) = self.play.take() {
            self.earlier_view = Some(earlier.view());
            let mut in_doubt = earlier.unconfirmed();
            in_doubt.dropped_steps = in_doubt.until_step.since(in_doubt.from_step);
            self.out.events.push_back(GuestEvent::Corrected(in_doubt));
        }
        self.earlier_applied = self.out.figures.steps_applied;
        let (names, events) = Default::default();
        self.table =
            Some(Table { id, tuning, level: Arc::new(level), names, events, snapshots: Snapshots::new() });
        self.stage = Stage::Seated;
        self.out.events.push_back(GuestEvent::Joined { id, name: self.name.clone() });
    }

    fn note_applied(&mut self, on_this_connection: u32) {
        let applied = &mut self.out.figures.steps_applied;
        *applied = (self.earlier_applied + u64::from(on_this_connection)).max(*applied);
    }

    fn count_verdict(&mut self, ruling: &Ruling) {
        self.out.figures.clamped += u64::from(ruling.clamped);
        let hit = ruling.decision.hit().map(|target| (ruling.step, target));
        if let Some(index) = self.seen_hits.iter().rposition(|&seen| Some(seen) == hit) {
            self.seen_hits.remove(index);
            self.out.figures.seen_hits_counted += 1;
        }
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == MAX_WAITING {
        queue.pop_front();
    }
    queue.push_back(item);
}
