//! The window's guest: a [`GuestThread`], which steps and talks to the host however slowly the
//! window draws.

use std::ops::DerefMut;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;
use backswing_arena::{Arena, Status};
use backswing_guest::{Figures, Frame, GuestEvent, GuestHandle, GuestThread, Readings, Traffic};
use backswing_netem::Link;
use backswing_screen::{Controls, Seat};
use backswing_shared::{Playout, Prediction};

use super::pilot::Person;
use super::recording::Recordings;
use crate::process::stop::{POLL_EVERY, Stop};
use crate::process::terminal::note;
use crate::session::join::{Entry, LoadingNews, Played};
use crate::session::link_switch::LinkSwitch;

/// A guest that has joined, as the window's thread holds it.
pub(crate) struct Session {
    guest: Arc<GuestThread<Arena>>,
    link: LinkSwitch,
    controls: Arc<Mutex<Controls>>,
    recorded: mpsc::Receiver<Result<()>>,
    stop: Stop,
    timer: JoinHandle<()>,
}

/// How to join, for how long, and what to record.
pub(crate) struct Plan {
    pub entry: Entry,
    pub duration: Option<Duration>,
    pub recordings: Recordings,
}

/// A guest that is on its way in. Dropping it gives up.
pub(super) struct Joining {
    guest: GuestThread<Arena>,
    link: LinkSwitch,
    controls: Arc<Mutex<Controls>>,
    recorded: mpsc::Receiver<Result<()>>,
    duration: Option<Duration>,
    progress: LoadingNews,
}

impl Joining {
    pub fn start(plan: Plan) -> Result<Self> {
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
        Ok(Self {
            progress: LoadingNews::new(guest.handle().clone()),
            guest,
            link,
            controls,
            recorded,
            duration: plan.duration,
        })
    }

    /// Waits up to `timeout`, and says whether it has either joined or failed.
    pub fn is_settled(&self, timeout: Duration) -> bool {
        self.guest.wait_for_join(timeout) || self.guest.has_ended()
    }

    pub fn poll_progress(&mut self) -> Option<String> {
        self.progress.poll()
    }

    /// The match, or why joining failed. If it isn't settled, it gives up, with neither.
    pub fn finish(self, stop: &Stop) -> Result<Option<Session>> {
        if !self.guest.wait_for_join(Duration::ZERO) {
            self.guest.leave()?;
            return Ok(None);
        }
        let name = self.guest.handle().name();
        note(&format!("Joined as {name}. Esc leaves."));
        let guest = Arc::new(self.guest);
        let timer = start_timer(Arc::downgrade(&guest), self.duration, stop.clone())?;
        Ok(Some(Session {
            guest,
            link: self.link,
            controls: self.controls,
            recorded: self.recorded,
            stop: stop.clone(),
            timer,
        }))
    }
}

impl Session {
    /// Returns once there is a frame to draw, or with nothing if `stop` comes first.
    pub fn join(plan: Plan, stop: &Stop) -> Result<Option<Self>> {
        let mut joining = Joining::start(plan)?;
        while !joining.is_settled(POLL_EVERY) && !stop.is_asked() {
            if let Some(line) = joining.poll_progress() {
                note(&line);
            }
        }
        joining.finish(stop)
    }

    pub fn guest(&self) -> &GuestHandle<Arena> {
        self.guest.handle()
    }

    pub fn has_ended(&self) -> bool {
        self.stop.is_asked() || self.guest.has_ended()
    }

    /// Leaves the match, and waits until every file is whole.
    pub fn wind_down(&self) {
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

impl Seat for Session {
    fn controls(&self) -> impl DerefMut<Target = Controls> {
        self.controls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn frame(&self) -> Option<Frame<Arena>> {
        self.guest.frame()
    }

    fn pin_frame(&self) {
        self.guest().pin_frame();
    }

    fn poll_event(&self) -> Option<GuestEvent<Status>> {
        self.guest.poll_event()
    }

    fn send(&self, message: Status) {
        self.guest.send(message).ok();
    }

    fn figures(&self) -> Figures {
        self.guest().figures()
    }

    fn readings(&self) -> Option<Readings> {
        self.guest().readings()
    }

    fn traffic(&self) -> Traffic {
        self.guest().traffic()
    }

    fn set_prediction(&self, prediction: Prediction) {
        self.guest().set_prediction(prediction);
    }

    fn set_playout(&self, playout: Playout) {
        self.guest().set_playout(playout);
    }

    fn link(&self) -> Link {
        self.link.link()
    }

    fn switch_link(&self, link: &Link) {
        self.link.switch_to(link);
        self.guest.set_link_name(self.link.history());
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
        let is_playing = || guest.upgrade().is_some_and(|guest| !guest.has_ended());
        while is_playing() && !stop.is_asked() && started.elapsed() < limit {
            thread::sleep(POLL_EVERY);
        }
        if let Some(guest) = guest.upgrade() {
            guest.request_leave();
        }
    };
    Ok(thread::Builder::new().name("timer".into()).spawn(wait)?)
}
