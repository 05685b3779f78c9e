//! Joining a real host through a bad link, with a log.

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use backswing_arena::Arena;
use backswing_guest::{Client, GuestLog, GuestOptions, Pilot, Summary};
use backswing_netem::{Link, LinkControl, Luck, impair};
use backswing_shared::{Goodbye, Invite, Socket};

/// A guest that has a seat, and has yet to play.
pub(crate) struct Joined {
    pub client: Client<Arena>,
    pub link: LinkSwitch,
    log: Option<GuestLog>,
}

/// The bad link under a guest. A host with a name may be tried on several sockets, each with one.
#[derive(Clone, Default)]
pub(crate) struct LinkSwitch(Arc<Mutex<Vec<LinkControl>>>);

impl LinkSwitch {
    pub fn link(&self) -> Link {
        self.with_controls(|controls| controls.first().map(LinkControl::link).unwrap_or_default())
    }

    pub fn with_controls<T>(&self, use_them: impl FnOnce(&mut Vec<LinkControl>) -> T) -> T {
        use_them(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Joined {
    /// Joins, and makes the guest's files under `folder` if there is one.
    pub async fn new(
        invite: &Invite,
        options: GuestOptions,
        (link, luck): (Link, Luck),
        (folder, frames): (Option<&Path>, bool),
    ) -> anyhow::Result<Self> {
        let switch = LinkSwitch::default();
        let controls = switch.clone();
        let bind = move |address| {
            let (socket, control) = impair(Socket::bind(address)?.into_quinn(), link.clone(), luck);
            controls.with_controls(|controls| controls.push(control));
            Ok(socket.into())
        };
        let client = Client::join_through(invite, options.record_frames(frames), bind).await?;
        let log = folder.map(|folder| GuestLog::create(folder, &client.handle().name())).transpose()?;
        let log = if frames { log.map(GuestLog::with_frames).transpose()? } else { log };
        Ok(Self { client, link: switch, log })
    }

    /// Plays until `stop` or the end of the match. The files are finished however it ends.
    pub async fn play(
        mut self,
        pilot: &mut impl Pilot<Arena>,
        stop: impl Future<Output = ()>,
    ) -> (Summary, anyhow::Result<Goodbye>) {
        let handle = self.client.handle();
        let ending = self.client.play(pilot, self.log.as_mut(), stop).await;
        let summary = handle.summary(self.link.link());
        let written = self.log.map_or(Ok(()), |log| log.finish(&summary));
        (summary, ending.map_err(anyhow::Error::from).and_then(|reason| Ok(written.map(|()| reason)?)))
    }
}
