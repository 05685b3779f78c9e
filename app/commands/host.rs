//! `backswing-host`: runs a match that guests can join.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use backswing_arena::Arena;
use backswing_host::{HostBuilder, HostEvent, HostThread, StartError, WorldTooLarge};
use backswing_shared::internal::io::Worker;
use backswing_shared::internal::logs::file_names;
use backswing_shared::{Goodbye, Identity};
use clap::{Args, Parser};
use tracing::Level;

use crate::fleet::{Agones, FleetFlags, MetricsPort, Sidecar};
use crate::options::{HostFlags, ListenFlags, OutputFlags};
use crate::process::stop::Stop;
use crate::process::terminal::{self, WrongCall, print};
use crate::session::commentary::Commentary;
use crate::session::invitations::{Invitations, Issuer, local_addresses};
use crate::session::launcher::READY;
use crate::session::port_mapping::{self, MappingWatch};

const DEFAULT_PORT: u16 = 47600;

/// For a reason to stop. Waking more often would be a good part of a small match's cost.
const LOOK_UP_EVERY: Duration = Duration::from_millis(200);

const EXAMPLES: &str = "\
Examples:
  backswing-host
  backswing-host --listen 127.0.0.1:0 --invite-file invite.txt --scene dummy --out run
  backswing-host --map-port --max-rewind auto
  backswing-host --public-address example.org:47600 --identity host.json --max-rewind auto
  backswing-host --turn turn.example.org:3478 --turn-secret-file secret.txt --max-rewind auto
  backswing-host --restartable --identity host.json --out runs --metrics 127.0.0.1:9477";

/// Hosts a match, prints invites to it, and logs every hit decision.
#[derive(Parser)]
#[command(name = "backswing-host", version, after_help = EXAMPLES)]
struct Cli {
    #[command(flatten)]
    args: HostArgs,
}

#[derive(Args)]
pub(crate) struct HostArgs {
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    listen: ListenFlags,
    #[command(flatten)]
    host: HostFlags,
    #[command(flatten)]
    fleet: FleetFlags,
}

/// Runs the executable.
pub fn main() -> ExitCode {
    terminal::run(|cli: Cli| {
        terminal::start_logging(Level::INFO);
        run(&cli.args, &Stop::on_signals()?)
    })
}

pub(crate) fn run(args: &HostArgs, stop: &Stop) -> anyhow::Result<()> {
    let mut hosting = Hosting::start(args)?;
    let ending = hosting.play(stop);
    hosting.finish(ending, stop)
}

/// A running host, and all that goes on around it.
struct Hosting<'a> {
    args: &'a HostArgs,
    host: HostThread<Arena>,
    commentary: Commentary,
    invitations: Invitations<'a>,
    agones: Option<Agones>,
    _metrics_server: Option<Worker<()>>,
}

impl<'a> Hosting<'a> {
    /// Everything that can fail does so here, before anyone is invited.
    fn start(args: &'a HostArgs) -> anyhow::Result<Self> {
        let HostArgs {
            output,
            listen,
            host,
            fleet,
        } = args;
        if fleet.restartable && listen.listen.is_some_and(|address| address.port() == 0) {
            let message = "--restartable needs the same port each time, so --listen can't have 0";
            return Err(WrongCall(message.to_owned()).into());
        }
        let sidecar = fleet.agones.then(Sidecar::from_environment).transpose()?;
        let metrics_port = fleet.metrics.map(MetricsPort::bind).transpose()?;
        let options = host.options().max_guests(listen.max_guests());
        let commentary = Commentary::new(&options);
        let mut builder = HostThread::builder(host.game()).options(options);
        if let Some(turn) = listen.turn.options()? {
            builder = builder.turn(turn);
        }
        let local = local_addresses(bind(&mut builder, listen.listen)?);
        let identity = match &listen.identity {
            Some(path) => Identity::load_or_create(path)?,
            None => Identity::generate()?,
        };
        let mapped = port_mapping::ask_the_router(listen, &mut builder);
        if !fleet.agones {
            port_mapping::suggest_if_private(listen, &local);
        }
        let issuer = Issuer::new(identity.clone(), listen.admits_browsers());
        let public = listen.public_address.clone().or(mapped);
        let mut invitations = Invitations::prepare(listen, issuer.clone(), local, public)?;

        // Last, because a second try would take these files for an earlier run's.
        let folder = if fleet.restartable {
            output.new_folder_inside()?
        } else {
            output.run_folder()?
        };
        let host = builder
            .identity(identity)
            .web(listen.admits_browsers())
            .log_to(&folder)
            .record_frames(output.frames)
            .spawn()?;

        let mut agones = None;
        if let Some(sidecar) = sidecar {
            invitations.write_only_to_files();
            agones = Some(Agones::start(
                sidecar,
                host.monitor(),
                issuer,
                fleet.agones_wait,
            )?);
        }
        invitations.publish(host.turn())?;
        let mut metrics_server = None;
        if let Some(port) = metrics_port {
            print(&format!("Metrics: http://{}/metrics", port.address()?))?;
            metrics_server = Some(port.serve(host.monitor())?);
        }
        let hit_log = folder.join(file_names::HITS);
        print(&format!("{READY}{}", hit_log.display()))?;
        Ok(Self {
            args,
            host,
            commentary,
            invitations,
            agones,
            _metrics_server: metrics_server,
        })
    }

    /// Goes on until the match is to end, and gives what to tell the guests.
    fn play(&mut self, stop: &Stop) -> Result<Goodbye, WorldTooLarge> {
        let started = Instant::now();
        let limit = self.args.output.duration.unwrap_or(Duration::MAX);
        let mut mapping = MappingWatch::default();
        while !stop.is_asked() {
            let has_emptied = self.agones.as_mut().is_some_and(Agones::has_emptied);
            let left = limit.saturating_sub(started.elapsed());
            if has_emptied || left.is_zero() || self.host.has_ended() {
                return Ok(Goodbye::MatchOver);
            }
            let public = match &self.agones {
                Some(agones) => agones.public_address(),
                None => self.host.port_mapping().and_then(|it| mapping.follow(it)),
            };
            self.invitations.keep_up(public);
            self.follow_events(left.min(LOOK_UP_EVERY))?;
        }
        Ok(if self.args.fleet.restartable {
            Goodbye::Restarting
        } else {
            Goodbye::HostStopped
        })
    }

    fn follow_events(&mut self, time: Duration) -> Result<(), WorldTooLarge> {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed())
            && let Some(event) = self.host.wait_for_event(left)
        {
            self.commentary.follow(&event);
            if let HostEvent::WorldTooLarge(error) = event {
                return Err(error);
            }
        }
        Ok(())
    }

    fn finish(mut self, ending: Result<Goodbye, WorldTooLarge>, stop: &Stop) -> anyhow::Result<()> {
        self.host
            .request_stop(ending.unwrap_or(Goodbye::HostStopped));
        while let Some(event) = self.host.wait_for_event(Duration::MAX) {
            self.commentary.follow(&event);
        }
        let logged = self.host.stop();
        if logged.is_ok() {
            let decisions = self.commentary.decisions;
            tracing::info!("the match is over, with {decisions} decisions in the log");
        }
        // After the logs, since the pod may be gone at once.
        let reported = self.agones.map_or(Ok(()), |agones| agones.shut_down(stop));
        logged?;
        ending?;
        reported
    }
}

fn bind(builder: &mut HostBuilder<Arena>, asked: Option<SocketAddr>) -> anyhow::Result<SocketAddr> {
    let address = asked.unwrap_or((Ipv6Addr::UNSPECIFIED, DEFAULT_PORT).into());
    match builder.bind(address) {
        Err(StartError::Listen { cause, .. }) if cause.kind() == io::ErrorKind::AddrInUse => {
            anyhow::bail!(
                "UDP port {} is in use, perhaps by another host; choose another with --listen",
                address.port()
            )
        }
        // This system has no IPv6.
        Err(_) if asked.is_none() => {
            bind(builder, Some((Ipv4Addr::UNSPECIFIED, DEFAULT_PORT).into()))
        }
        bound => Ok(bound?),
    }
}
