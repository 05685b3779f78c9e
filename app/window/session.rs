//! The guest's own thread, which steps and talks to the host however slowly the window draws.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::Result;
use backswing_arena::{Arena, Status};
use backswing_guest::{GuestEvent, GuestHandle, GuestOptions, Summary};
use backswing_netem::{Link, Luck};
use backswing_shared::internal::lock;
use backswing_shared::{Goodbye, Invite};

use super::controls::Controls;
use super::pilot::Person;
use super::recording::Recordings;
use crate::join::{Joined, LinkSwitch};
use crate::stop::Stop;
use crate::terminal::block_on;

/// How much news waits for a window that isn't drawing.
const NEWS_QUEUE: usize = 256;

/// A seat in a match, as the window's thread holds it.
pub struct Session {
    pub guest: GuestHandle<Arena>,
    pub link: LinkSwitch,
    controls: Arc<Mutex<Controls>>,
    news: mpsc::Receiver<GuestEvent<Status>>,
    stop: Stop,
    thread: JoinHandle<Result<Option<Outcome>>>,
}

/// How to join, and for how long.
pub struct Plan {
    pub invite: Invite,
    pub options: GuestOptions,
    pub link: (Link, Luck),
    pub folder: Option<PathBuf>,
    pub frames: bool,
    pub duration: Option<Duration>,
    pub recordings: Recordings,
}

/// The figures, and why it ended.
pub type Outcome = (Summary, Result<Goodbye>);

impl Session {
    /// Returns once there is a frame to draw, or with nothing if `stop` comes first.
    pub fn join(plan: Plan, stop: &Stop) -> Result<Option<Self>> {
        let controls = Arc::<Mutex<Controls>>::default();
        let (tell, news) = mpsc::sync_channel(NEWS_QUEUE);
        let (report, seated) = mpsc::channel();
        let (asked, keys) = (stop.clone(), controls.clone());
        let play = async move {
            let Plan { invite, options, link, folder, frames, duration, recordings } = plan;
            let joined = tokio::select! {
                () = asked.wait(None) => return Ok(None),
                joined = Joined::new(&invite, options, link, (folder.as_deref(), frames)) => joined?,
            };
            let mut person = Person { guest: joined.client.handle(), controls: keys, news: tell, recordings };
            report.send((joined.client.handle(), joined.link.clone())).ok();
            let (summary, ending) = joined.play(&mut person, asked.wait(duration)).await;
            let recorded = person.recordings.finish();
            Ok(Some((summary, ending.and_then(|reason| recorded.map(|()| reason)))))
        };
        let thread = std::thread::Builder::new().name("guest".into()).spawn(|| block_on(play))?;
        match seated.recv() {
            Ok((guest, link)) => Ok(Some(Self { guest, link, controls, news, stop: stop.clone(), thread })),
            Err(_) => wait_for(thread).map(|_| None),
        }
    }

    pub fn controls(&self) -> MutexGuard<'_, Controls> {
        lock(&self.controls)
    }

    /// All that has happened since the last call.
    pub fn news(&self) -> impl Iterator<Item = GuestEvent<Status>> {
        self.news.try_iter()
    }

    pub fn has_ended(&self) -> bool {
        self.stop.is_asked() || self.thread.is_finished()
    }

    /// Leaves the match, and waits until every file is whole.
    pub fn wind_down(&self) {
        self.stop.ask();
        // The news ends only once the guest has finished its files.
        self.news.iter().for_each(drop);
    }

    /// Winds down, and says how it went.
    pub fn leave(self) -> Result<Option<Outcome>> {
        self.wind_down();
        wait_for(self.thread)
    }
}

fn wait_for<T>(thread: JoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
