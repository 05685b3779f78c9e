//! Joining a real host through a bad link, with a log.

use std::path::PathBuf;
use std::pin::pin;
use std::time::{Duration, Instant};

use backswing_arena::Arena;
use backswing_guest::{Client, GuestHandle, GuestLog, GuestOptions, Pilot, Summary};
use backswing_netem::{Link, Luck};
use backswing_shared::{Goodbye, Invite};

use super::link_switch::LinkSwitch;

const PROGRESS_EVERY: Duration = Duration::from_secs(1);

/// All that a guest needs to join a match.
pub(crate) struct Entry {
    pub invite: Invite,
    pub options: GuestOptions,
    pub link: Link,
    pub luck: Luck,
    /// The run's folder, if the guest is to write its files.
    pub folder: Option<PathBuf>,
    /// Whether they include every frame.
    pub frames: bool,
}

/// A guest that has a client slot, and has yet to play.
pub(crate) struct Joined {
    pub client: Client<Arena>,
    link: LinkSwitch,
    log: Option<GuestLog>,
}

/// How a guest's match went.
pub(crate) struct Played {
    pub summary: Summary,
    pub ending: anyhow::Result<Goodbye>,
}

impl Entry {
    /// Joins inside this runtime, which many bots can share, and makes the guest's files if it has
    /// a folder.
    pub async fn join(self) -> anyhow::Result<Joined> {
        let link = LinkSwitch::new(self.link);
        let options = self.options.record_frames(self.frames);
        let builder = Client::builder(&self.invite, options)?.through(link.binder(self.luck));
        let mut progress = LoadingNews::new(builder.handle());
        let mut joining = pin!(builder.join());
        let client = loop {
            if let Ok(joined) = tokio::time::timeout(PROGRESS_EVERY, &mut joining).await {
                break joined?;
            }
            if let Some(line) = progress.poll() {
                tracing::info!("{line}");
            }
        };
        let log = match &self.folder {
            Some(folder) => {
                Some(GuestLog::create(folder, &client.handle().name())?.frames(self.frames)?)
            }
            None => None,
        };
        Ok(Joined { client, link, log })
    }
}

impl Joined {
    /// Plays until `stop` or the end of the match. The files are finished however it ends.
    pub async fn play(
        mut self,
        pilot: &mut impl Pilot<Arena>,
        stop: impl Future<Output = ()>,
    ) -> Played {
        let handle = self.client.handle();
        let ending = self.client.play(pilot, self.log.as_mut(), stop).await;
        let summary = handle.summary(self.link.history());
        let written = match self.log {
            Some(log) => log.finish(&summary),
            None => Ok(()),
        };
        let ending = match (ending, written) {
            (Err(error), _) => Err(error.into()),
            (Ok(_), Err(error)) => Err(error.into()),
            (Ok(reason), Ok(())) => Ok(reason),
        };
        Played { summary, ending }
    }
}

/// What to tell the terminal of a join that is taking a while.
pub(crate) struct LoadingNews {
    guest: GuestHandle<Arena>,
    last_line: Instant,
}

impl LoadingNews {
    pub fn new(guest: GuestHandle<Arena>) -> Self {
        Self {
            guest,
            last_line: Instant::now(),
        }
    }

    /// A line, if something large is on its way and the last was a while ago.
    pub fn poll(&mut self) -> Option<String> {
        if self.last_line.elapsed() < PROGRESS_EVERY {
            return None;
        }
        let progress = self.guest.join_progress()?;
        self.last_line = Instant::now();
        let what = if progress.is_level {
            "the level"
        } else {
            "the first snapshot"
        };
        let [received, total] = [progress.received, progress.total].map(|bytes| bytes as f64 / 1e3);
        Some(format!(
            "{} is loading {what}: {received:.1} of {total:.1} kB",
            self.guest.name()
        ))
    }
}
