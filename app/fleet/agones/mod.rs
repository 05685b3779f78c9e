//! `--agones`: a host's life as a GameServer.
//!
//! The sidecar may start late, restart, answer slowly, or take a call and not act on it yet. So one
//! thread keeps reading the GameServer and asks again for whatever is missing from it, and another
//! reports health. Neither can hold up the match.

mod sidecar;
mod vacancy;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use backswing_host::Monitor;
use backswing_shared::Address;
use backswing_shared::internal::io::lock;
use backswing_shared::internal::text::plain_text;

use self::sidecar::GameServer;
pub(crate) use self::sidecar::Sidecar;
use self::vacancy::{Occupancy, Vacancy};
use crate::process::stop::{self, Stop};
use crate::session::invitations::Issuer;

/// Half of the shortest health period that a GameServer can have.
const EVERY: Duration = Duration::from_millis(500);

/// A sidecar answers before it acts, and forgets what it was asked if it restarts in between.
const READY_AGAIN_AFTER: Duration = Duration::from_secs(30);

/// An allocation selects on this label, so that it never gets a server without its invite.
const LABEL: (&str, &str) = ("invite", "published");

/// For how long to try to report the end, and then to wait for Kubernetes' SIGTERM. A container
/// that exits before that is restarted.
const SHUTDOWN_TIME: Duration = Duration::from_secs(10);

pub(crate) struct Agones {
    sidecar: Sidecar,
    monitor: Monitor,
    status: Arc<Status>,
    vacancy: Vacancy,
    started: Instant,
}

#[derive(Default)]
struct Status {
    public_address: Mutex<Option<Address>>,
    is_allocated: AtomicBool,
    has_ended: AtomicBool,
}

impl Agones {
    /// `patience` is how long an empty match waits for guests who are expected.
    pub fn start(
        sidecar: Sidecar,
        monitor: Monitor,
        issuer: Issuer,
        patience: Duration,
    ) -> anyhow::Result<Self> {
        let agones = Self {
            sidecar,
            monitor,
            status: Arc::default(),
            vacancy: Vacancy::new(patience),
            started: Instant::now(),
        };
        let mut registration = Registration {
            status: agones.status.clone(),
            issuer,
            readiness: Readiness::Untold,
        };
        agones.repeat("agones", move |sidecar| registration.update(sidecar))?;
        agones.repeat("agones-health", Sidecar::health)?;
        Ok(agones)
    }

    pub fn public_address(&self) -> Option<Address> {
        lock(&self.status.public_address).clone()
    }

    pub fn has_emptied(&mut self) -> bool {
        let is_allocated = self.status.is_allocated.load(Ordering::Relaxed);
        let occupancy = Occupancy::of(&self.monitor.metrics(), is_allocated);
        self.vacancy.is_over(self.started.elapsed(), occupancy)
    }

    /// Has Agones delete this server. Even after SIGTERM, the sidecar stays until it is told.
    pub fn shut_down(self, stop: &Stop) -> anyhow::Result<()> {
        self.status.has_ended.store(true, Ordering::Relaxed);
        let began = Instant::now();
        while let Err(error) = self.sidecar.shutdown() {
            if stop.is_asked() {
                // The pod is going anyway.
                tracing::warn!("{}", plain_text(&format!("{error:#}")));
                return Ok(());
            }
            if began.elapsed() > SHUTDOWN_TIME {
                return Err(error);
            }
            sleep(EVERY);
        }
        let told = Instant::now();
        while !stop.is_asked() && told.elapsed() < SHUTDOWN_TIME {
            sleep(stop::POLL_EVERY);
        }
        Ok(())
    }

    /// Calls the sidecar again and again, for as long as ticks run.
    /// Each new failure is logged once.
    fn repeat(
        &self,
        name: &str,
        mut call: impl FnMut(&Sidecar) -> anyhow::Result<()> + Send + 'static,
    ) -> anyhow::Result<()> {
        let (sidecar, monitor) = (self.sidecar.clone(), self.monitor.clone());
        let status = self.status.clone();
        thread::Builder::new().name(name.into()).spawn(move || {
            let mut last_failure = None;
            while !status.has_ended.load(Ordering::Relaxed) {
                if monitor.is_ticking() {
                    let failure = call(&sidecar).err().map(|error| format!("{error:#}"));
                    if failure != last_failure
                        && let Some(new) = &failure
                    {
                        tracing::warn!("{}; trying again", plain_text(new));
                    }
                    last_failure = failure;
                }
                sleep(EVERY);
            }
        })?;
        Ok(())
    }
}

/// Brings the GameServer to `Ready`, with its invites on it.
struct Registration {
    status: Arc<Status>,
    issuer: Issuer,
    readiness: Readiness,
}

enum Readiness {
    Untold,
    Told(Instant),
    Seen,
}

impl Readiness {
    /// Whether to report it, now that the GameServer is in `state`.
    fn is_due(&mut self, now: Instant, state: Option<&str>) -> bool {
        // A call that seemed to fail may have worked. Another would take the server from its match.
        if let Some("Allocated" | "Reserved" | "Unhealthy" | "Shutdown") = state {
            *self = Self::Seen;
        }
        match *self {
            Self::Untold => true,
            Self::Told(_) if state == Some("Ready") => {
                *self = Self::Seen;
                false
            }
            Self::Told(at) => state == Some("Scheduled") && now - at > READY_AGAIN_AFTER,
            Self::Seen => false,
        }
    }
}

impl Registration {
    fn update(&mut self, sidecar: &Sidecar) -> anyhow::Result<()> {
        let server = sidecar.game_server()?;
        let is_allocated = server.state() == Some("Allocated");
        self.status
            .is_allocated
            .store(is_allocated, Ordering::Relaxed);

        // Agones promises the address only once the server is ready, but usually has it sooner.
        if let Some(address) = server.public_address()? {
            self.publish(sidecar, &server, address)?;
        }

        let is_due = self.readiness.is_due(Instant::now(), server.state());
        if is_due && !self.status.has_ended.load(Ordering::Relaxed) {
            sidecar.ready()?;
            self.readiness = Readiness::Told(Instant::now());
            tracing::info!("told Agones that this server is ready");
        }
        Ok(())
    }

    fn publish(
        &mut self,
        sidecar: &Sidecar,
        server: &GameServer,
        address: Address,
    ) -> anyhow::Result<()> {
        let mut invites = vec![("invite", self.issuer.invite(&address).to_string())];
        if let Some(invite) = self.issuer.web_invite(&address)? {
            invites.push(("web-invite", invite.to_string()));
        }
        invites.retain(|(key, invite)| server.annotation(key) != Some(invite));
        for (key, invite) in &invites {
            sidecar.set_annotation(key, invite)?;
        }
        if invites.is_empty() && server.label(LABEL.0) != Some(LABEL.1) {
            sidecar.set_label(LABEL.0, LABEL.1)?;
        }
        let earlier = lock(&self.status.public_address).replace(address.clone());
        if earlier.is_none() {
            tracing::info!("Agones gives this server the address {address}");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ready_is_reported_again_only_if_it_never_took_effect() {
        let told = Instant::now();
        let later = told + 2 * READY_AGAIN_AFTER;
        let mut readiness = Readiness::Told(told);
        assert!(!readiness.is_due(told + EVERY, Some("Scheduled")));
        assert!(!readiness.is_due(later, Some("RequestReady")));
        assert!(readiness.is_due(later, Some("Scheduled")));
        assert!(!readiness.is_due(later, Some("Ready")));
        assert!(!readiness.is_due(later, Some("Scheduled")));
    }
}
