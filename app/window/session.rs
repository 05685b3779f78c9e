//! The window's guest: a [`GuestThread`], which steps and talks to the host however slowly the
//! window draws.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use backswing_arena::{Arena, Status};
use backswing_guest::{GuestEvent, GuestHandle, GuestThread};
use backswing_netem::Link;

use super::controls::Controls;
use super::pilot::Person;
use super::recording::Recordings;
use crate::process::stop::{POLL_EVERY, Stop};
use crate::process::terminal::note;
use crate::session::join::{Entry, LoadingNews, Played};
use crate::session::link_switch::LinkSwitch;

/// A guest that has joined, as the window's thread holds it.
pub struct Session {
    guest: Arc<GuestThread<Arena>>,
    link: LinkSwitch,
    controls: Arc<Mutex<Controls>>,
    recorded: mpsc::Receiver<Result<()>>,
    stop: Stop,
    timer: JoinHandle<()>,
}

/// How to join, for how long, and what to record.
pub struct Plan {
    pub entry: Entry,
    pub duration: Option<Duration>,
    pub recordings: Recordings,
}

impl Session {
    /// Returns once there is a frame to draw, or with nothing if `stop` comes first.
    pub fn join(plan: Plan, stop: &Stop) -> Result<Option<Self>> {
        let entry = plan.entry;
        let link = LinkSwitch::new(entry.link);
        let controls = Arc::new(Mutex::new(Controls::default()));
        let handle = Arc::new(OnceLock::new());
        let (report, recorded) = mpsc::channel();
        let person = Person {
            guest: handle.clone(),
            controls: controls.clone(),
            recordings: plan.recordings,
            recorded: report,
        };
        let mut builder = GuestThread::builder(&entry.invite)
            .options(entry.options.record_frames(entry.frames))
            .through(link.history(), link.binder(entry.luck))
            .pilot(person);
        if let Some(folder) = entry.folder {
            builder = builder.log_to(folder);
        }
        let guest = builder.spawn()?;
        handle.set(guest.handle().clone()).ok();

        let mut progress = LoadingNews::new(guest.handle().clone());
        while !guest.wait_for_join(POLL_EVERY) {
            if let Some(line) = progress.poll() {
                note(&line);
            }
            if stop.is_asked() || guest.has_ended() {
                guest.leave()?;
                return Ok(None);
            }
        }
        let guest = Arc::new(guest);
        let timer = start_timer(Arc::downgrade(&guest), plan.duration, stop.clone())?;
        Ok(Some(Self {
            guest,
            link,
            controls,
            recorded,
            stop: stop.clone(),
            timer,
        }))
    }

    pub fn guest(&self) -> &GuestHandle<Arena> {
        self.guest.handle()
    }

    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        self.controls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn poll_event(&self) -> Option<GuestEvent<Status>> {
        self.guest.poll_event()
    }

    /// The simulated link that is in force.
    pub fn link(&self) -> Link {
        self.link.link()
    }

    pub fn switch_link(&self, link: &Link) {
        self.link.switch_to(link);
        self.guest.set_link_name(self.link.history());
    }

    pub fn has_ended(&self) -> bool {
        self.stop.is_asked() || self.guest.has_ended()
    }

    /// Leaves the match, and waits until every file is whole.
    pub fn wind_down(&self) {
        self.stop.ask();
        self.guest.request_leave();
        while !self.guest.has_ended() {
            thread::sleep(POLL_EVERY);
        }
    }

    /// Winds down, and says how it went.
    pub fn leave(self) -> Played {
        self.wind_down();
        self.timer.join().ok();
        let summary = self.guest.handle().summary(self.link.history());
        let guest = Arc::into_inner(self.guest).expect("only the timer shared the guest");
        let ending = || {
            let reason = guest.leave()?;
            self.recorded.recv()??;
            Ok(reason)
        };
        Played {
            summary,
            ending: ending(),
        }
    }
}

/// Has the guest leave after `limit` or on `stop`. It is a thread, because a window can be stuck
/// waiting for its display.
fn start_timer(
    guest: Weak<GuestThread<Arena>>,
    limit: Option<Duration>,
    stop: Stop,
) -> Result<JoinHandle<()>> {
    let started = Instant::now();
    let limit = limit.unwrap_or(Duration::MAX);
    let wait = move || {
        while !stop.is_asked() && started.elapsed() < limit {
            thread::sleep(POLL_EVERY);
        }
        if let Some(guest) = guest.upgrade() {
            guest.request_leave();
        }
    };
    Ok(thread::Builder::new().name("timer".into()).spawn(wait)?)
}
