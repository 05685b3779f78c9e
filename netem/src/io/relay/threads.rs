//! The relay's two loops: one takes packets in, and the other lets them out on time.

use std::collections::BTreeSet;
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use mio::{Events, Poll, Token, Waker};

use super::switchboard::{Reading, Switchboard};
use crate::lock::lock;

/// Wakes the receiving thread, and names no socket.
const STOP: Token = Token(usize::MAX);

const MAX_DATAGRAM_BYTES: usize = 1 << 16;
const EVENTS_PER_POLL: usize = 1024;

/// Reads from one socket before the others get a turn, so that a flood can't starve them.
const READS_PER_TURN: usize = 64;

/// How soon a socket that failed is read again.
const RETRY_PERIOD: Duration = Duration::from_millis(1);

/// How often idle clients are looked for.
const SWEEP_PERIOD: Duration = Duration::from_millis(250);

/// Windows rounds a timed wait up to its 15.6 ms tick, but not a plain sleep. There the
/// releasing thread naps this long at a time while it holds anything.
const WINDOWS_NAP: Duration = Duration::from_micros(250);

#[derive(Debug)]
pub(super) struct Shared {
    pub switchboard: Mutex<Switchboard>,
    /// Signalled when the first packet due is a different one.
    schedule_changed: Condvar,
    stopped: AtomicBool,
    receiver: Waker,
}

impl Shared {
    pub fn new(switchboard: Switchboard, poll: &Poll) -> io::Result<Self> {
        Ok(Self {
            switchboard: Mutex::new(switchboard),
            schedule_changed: Condvar::new(),
            stopped: AtomicBool::new(false),
            receiver: Waker::new(poll.registry(), STOP)?,
        })
    }

    pub fn stop(&self) {
        // Under the lock, so that it can't fall between the releaser's check and its wait.
        let _switchboard = lock(&self.switchboard);
        self.stopped.store(true, Ordering::Relaxed);
        self.schedule_changed.notify_one();
        // Failing that, the receiver notices at its next sweep.
        let _ = self.receiver.wake();
    }

    pub fn receive_until_stopped(&self, mut poll: Poll) {
        let mut events = Events::with_capacity(EVENTS_PER_POLL);
        let mut buffer = vec![0; MAX_DATAGRAM_BYTES];
        let mut readable = BTreeSet::new();
        let mut timeout = SWEEP_PERIOD;
        let mut swept = Instant::now();
        while !self.stopped.load(Ordering::Relaxed) {
            match poll.poll(&mut events, Some(timeout)) {
                Ok(()) => readable.extend(events.iter().map(|event| event.token())),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return tracing::error!(%error, "the relay can no longer receive"),
            }
            timeout = read_in_turn(&mut readable, |socket| self.receive(socket, &mut buffer));
            if swept.elapsed() >= SWEEP_PERIOD {
                swept = Instant::now();
                lock(&self.switchboard).forget_idle_clients();
            }
        }
    }

    fn receive(&self, socket: Token, buffer: &mut [u8]) -> Reading {
        let mut switchboard = lock(&self.switchboard);
        let awaited = switchboard.next_due();
        let reading = switchboard.receive(socket, buffer);
        // A packet with no delay leaves at once, without waking the other thread.
        switchboard.release_due();
        if let Some(due) = switchboard.next_due()
            && awaited.is_none_or(|awaited| due < awaited)
        {
            self.schedule_changed.notify_one();
        }
        reading
    }

    pub fn release_until_stopped(&self) {
        let mut switchboard = lock(&self.switchboard);
        while !self.stopped.load(Ordering::Relaxed) {
            switchboard.release_due();
            switchboard = self.wait(switchboard);
        }
    }

    fn wait<'a>(&'a self, switchboard: MutexGuard<'a, Switchboard>) -> MutexGuard<'a, Switchboard> {
        let Some(due) = switchboard.next_due() else {
            return self
                .schedule_changed
                .wait(switchboard)
                .unwrap_or_else(PoisonError::into_inner);
        };
        let remaining = due.saturating_sub(switchboard.now());
        if cfg!(windows) {
            drop(switchboard);
            thread::sleep(remaining.min(WINDOWS_NAP));
            return lock(&self.switchboard);
        }
        self.schedule_changed
            .wait_timeout(switchboard, remaining)
            .unwrap_or_else(PoisonError::into_inner)
            .0
    }
}

/// Gives each socket a turn, and says how long the next turn can wait.
///
/// A socket stays in `readable` until it has been read dry, even if it fails: until then, Windows
/// never reports it again, and other systems don't report the packets that it already has.
fn read_in_turn(
    readable: &mut BTreeSet<Token>,
    mut read: impl FnMut(Token) -> Reading,
) -> Duration {
    let mut wait = SWEEP_PERIOD;
    readable.retain(|&socket| {
        let end = (0..READS_PER_TURN)
            .map(|_| read(socket))
            .find(|&reading| reading != Reading::MayHaveMore);
        match end {
            Some(Reading::Dry) => return false,
            Some(_) => wait = wait.min(RETRY_PERIOD),
            None => wait = Duration::ZERO,
        }
        true
    });
    wait
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_socket_is_read_until_it_is_dry_with_a_pause_after_a_failure() {
        let mut readable = BTreeSet::from([Token(1)]);
        for (reading, wait, left) in [
            (Reading::Failed, RETRY_PERIOD, 1),
            (Reading::MayHaveMore, Duration::ZERO, 1),
            (Reading::Dry, SWEEP_PERIOD, 0),
        ] {
            assert_eq!(
                (read_in_turn(&mut readable, |_| reading), readable.len()),
                (wait, left)
            );
        }
    }
}
