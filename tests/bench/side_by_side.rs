//! Several hosts on real sockets, one after another in one run, with a relay counting their packets.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::ensure;
use backswing_arena::Scene;
use backswing_netem::{Link, Relay, RelayOptions, Tally};
use backswing_shared::internal::wire::MAX_DATAGRAM;
use backswing_shared::{Identity, parse_duration};
use clap::{Args, value_parser};

use crate::print_table;
use crate::process::{Process, any_port, free_port, print_load};

/// For the host to bind its port.
const HEAD_START: Duration = Duration::from_millis(500);
/// For the guests to join, and for the host's history to fill.
const WARM_UP: Duration = Duration::from_secs(6);

/// About what QUIC adds to a packet each way, acknowledgements included. The table shows how near it is.
const OVERHEAD_DOWN: f64 = 27.0;
const OVERHEAD_UP: f64 = 29.0;

#[derive(Args)]
pub struct Flags {
    /// The executable built in tests/lightyear; without it, lightyear is left out
    #[arg(long, value_name = "FILE")]
    lightyear: Option<PathBuf>,
    #[arg(long, default_value_t = 64, value_parser = value_parser!(u16).range(1..=256))]
    guests: u16,
    #[arg(long, default_value_t = 256)]
    creatures: u16,
    /// In place of a swarm of so many creatures, as in field:4096
    #[arg(long, conflicts_with = "creatures")]
    scene: Option<Scene>,
    /// Another scene for Backswing to play in each round, in place of bare quinn
    #[arg(long, value_name = "SCENE")]
    beside: Option<Scene>,
    /// What the relay does to packets
    #[arg(long, default_value = "none")]
    link: Link,
    /// How long to measure each host, in each round
    #[arg(long, default_value = "8s", value_parser = parse_duration)]
    duration: Duration,
    /// The table gives each host's median round, by CPU time
    #[arg(long, default_value_t = 3, value_parser = value_parser!(u16).range(1..))]
    rounds: u16,
}

struct Usage {
    share_of_a_core: f64,
    memory_mib: f64,
    down: Flow,
    up: Flow,
}

/// For each guest, in each second.
struct Flow {
    packets: f64,
    bytes: f64,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    print_load();
    let second = match flags.beside {
        Some(scene) => format!("Backswing on {scene}"),
        None => "Bare quinn".to_owned(),
    };
    let mut hosts = [
        ("Backswing", Vec::new()),
        (second.as_str(), Vec::new()),
        ("lightyear", Vec::new()),
        ("lightyear with LZ4", Vec::new()),
    ];
    for _ in 0..flags.rounds {
        let ours = flags.backswing(flags.scene())?;
        hosts[1].1.push(match flags.beside {
            Some(scene) => flags.backswing(scene)?,
            None => flags.bare_quinn(&ours)?,
        });
        hosts[0].1.push(ours);
        if let Some(program) = &flags.lightyear {
            hosts[2].1.push(flags.lightyear(program, "")?);
            hosts[3].1.push(flags.lightyear(program, " --lz4")?);
        }
    }
    for (_, rounds) in &mut hosts {
        rounds.sort_by(|a, b| a.share_of_a_core.total_cmp(&b.share_of_a_core));
    }
    let ours = hosts[0].1[hosts[0].1.len() / 2].share_of_a_core;
    let rows = hosts.iter().filter_map(|(name, rounds)| {
        let (least, median, most) = (rounds.first()?, &rounds[rounds.len() / 2], rounds.last()?);
        let flow = |flow: &Flow| format!("{:.0} in {:.0}", flow.bytes, flow.packets);
        Some([
            name.to_string(),
            format!("{:.3}", median.share_of_a_core),
            format!(
                "{:.3} to {:.3}",
                least.share_of_a_core, most.share_of_a_core
            ),
            format!("{:.2}", ours / median.share_of_a_core),
            format!("{:.1}", median.memory_mib),
            flow(&median.down),
            flow(&median.up),
        ])
    });
    let load = format!("{} guests, {}", flags.guests, flags.scene());
    print_table(
        [
            &load,
            "Share of a core",
            "Range",
            "Ours / theirs",
            "MiB",
            "Down, B/s in packets",
            "Up",
        ],
        rows,
    );
    Ok(())
}

impl Flags {
    fn scene(&self) -> Scene {
        self.scene.unwrap_or(Scene::Swarm(self.creatures))
    }

    fn backswing(&self, scene: Scene) -> anyhow::Result<Usage> {
        let folder = tempfile::tempdir()?;
        let identity = Identity::load_or_create(folder.path().join("identity"))?;
        let host = |address| {
            let arguments = format!(
                "--listen {address} --identity identity --out run --scene {scene} --max-guests {}",
                self.guests
            );
            Process::of(
                Command::new(env!("CARGO_BIN_EXE_backswing-host"))
                    .args(arguments.split(' '))
                    .current_dir(&folder),
            )
        };
        self.measure(host, |relay| {
            Process::strafing_bots(&identity.invite(relay), self.guests)
        })
    }

    fn bare_quinn(&self, ours: &Usage) -> anyhow::Result<Usage> {
        let payload = |flow: &Flow, overhead: f64, each_second: f64| {
            (((flow.bytes - flow.packets * overhead) / each_second) as usize).min(MAX_DATAGRAM)
        };
        let (down, up) = (
            payload(&ours.down, OVERHEAD_DOWN, 30.0),
            payload(&ours.up, OVERHEAD_UP, 60.0),
        );
        let program = std::env::current_exe()?;
        self.measure(
            |address| Process::start(&program, &format!("bare host {address} {down}")),
            |relay| {
                Process::start(
                    &program,
                    &format!("bare guests {relay} {up} {}", self.guests),
                )
            },
        )
    }

    fn lightyear(&self, program: &PathBuf, options: &str) -> anyhow::Result<Usage> {
        let (scene, guests) = (self.scene(), self.guests);
        self.measure(
            |address| Process::start(program, &format!("host {address} {scene}{options}")),
            |relay| {
                Process::start(
                    program,
                    &format!("guests {relay} {scene} {guests}{options}"),
                )
            },
        )
    }

    fn measure(
        &self,
        host: impl FnOnce(SocketAddr) -> anyhow::Result<Process>,
        guests: impl FnOnce(SocketAddr) -> anyhow::Result<Process>,
    ) -> anyhow::Result<Usage> {
        let address = free_port()?;
        let mut host = host(address)?;
        sleep(HEAD_START);
        host.check_running()?;
        let relay = Relay::start(RelayOptions::new(any_port(), address, self.link.clone()))?;
        let mut guests = guests(relay.local_addr())?;
        sleep(WARM_UP);

        let (started, cpu_before, before) = (Instant::now(), host.cpu_time()?, relay.stats());
        sleep(self.duration);
        host.check_running().and(guests.check_running())?;
        let (elapsed, cpu, after) = (started.elapsed(), host.cpu_time()?, relay.stats());
        let clients = before.clients.iter().zip(&after.clients);
        let served = clients
            .filter(|(before, after)| after.down.offered != before.down.offered)
            .count();
        ensure!(
            served == usize::from(self.guests),
            "only {served} of {} guests were served",
            self.guests
        );

        let flow = |before: Tally, after: Tally| {
            let each_second =
                |count: u64| count as f64 / f64::from(self.guests) / elapsed.as_secs_f64();
            Flow {
                packets: each_second(after.packets - before.packets),
                bytes: each_second(after.bytes - before.bytes),
            }
        };
        Ok(Usage {
            share_of_a_core: cpu.saturating_sub(cpu_before).div_duration_f64(elapsed),
            memory_mib: host.peak_memory_mib()?,
            down: flow(before.down.offered, after.down.offered),
            up: flow(before.up.offered, after.up.offered),
        })
    }
}
