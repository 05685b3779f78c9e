//! Many small matches on one machine, as an operator would run them.

use std::fs;
use std::net::TcpListener;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use backswing_arena::Scene;
use backswing_shared::parse_duration;
use clap::{Args, value_parser};

use crate::print_table;
use crate::process::{Process, any_port, print_load};

/// For the hosts to write their invites.
const HEAD_START: Duration = Duration::from_secs(2);
/// For the bots to join, and for the hosts' histories to fill.
const WARM_UP: Duration = Duration::from_secs(8);

#[derive(Args)]
pub struct Flags {
    #[arg(long, default_value_t = 30, value_parser = value_parser!(u16).range(1..))]
    hosts: u16,
    /// For each host
    #[arg(long, default_value_t = 4, value_parser = value_parser!(u16).range(1..=64))]
    bots: u16,
    /// Give it again for another row
    #[arg(long = "scene", default_values = ["waves", "dungeon"])]
    scenes: Vec<Scene>,
    #[arg(long, default_value = "30s", value_parser = parse_duration)]
    duration: Duration,
}

pub fn run(flags: &Flags) -> anyhow::Result<()> {
    print_load();
    let rows: Result<Vec<_>, _> = flags.scenes.iter().map(|&it| flags.measure(it)).collect();
    print_table(
        [
            &format!("{} hosts, {} bots each", flags.hosts, flags.bots),
            "Share of a core",
            "Matches a core",
            "MiB: own share",
            "peak resident",
            "Skipped ticks",
            "B/s a guest: down",
            "up",
        ],
        rows?,
    );
    Ok(())
}

impl Flags {
    fn measure(&self, scene: Scene) -> anyhow::Result<[String; 8]> {
        let mut matches = Vec::new();
        for _ in 0..self.hosts {
            matches.push(Match::start(scene)?);
        }
        sleep(HEAD_START);
        let mut bots = Vec::new();
        for one in &matches {
            let invite = fs::read_to_string(one.folder.path().join("invite"))?;
            let arguments = format!(
                "{} --bot fighter@clean --count {}",
                invite.trim(),
                self.bots
            );
            bots.push(Process::start(
                env!("CARGO_BIN_EXE_backswing-bots"),
                &arguments,
            )?);
        }
        sleep(WARM_UP);

        let (started, before) = (Instant::now(), Totals::of(&matches)?);
        sleep(self.duration);
        let (seconds, after) = (started.elapsed().as_secs_f64(), Totals::of(&matches)?);
        let hosts = f64::from(self.hosts);
        let guests = hosts * f64::from(self.bots);
        ensure!(
            after.guests == guests,
            "only {} guests were served",
            after.guests
        );

        let share = (after.cpu_seconds - before.cpu_seconds) / seconds / hosts;
        Ok([
            scene.to_string(),
            format!("{share:.4}"),
            format!("{:.0}", 1.0 / share),
            format!("{:.1}", after.own_mib / hosts),
            format!("{:.1}", after.peak_mib / hosts),
            format!("{}", after.skipped_ticks - before.skipped_ticks),
            format!("{:.0}", (after.sent - before.sent) / seconds / guests),
            format!(
                "{:.0}",
                (after.received - before.received) / seconds / guests
            ),
        ])
    }
}

struct Match {
    host: Process,
    metrics_url: String,
    folder: tempfile::TempDir,
}

impl Match {
    fn start(scene: Scene) -> anyhow::Result<Self> {
        let folder = tempfile::tempdir()?;
        let metrics = TcpListener::bind(any_port())?.local_addr()?;
        let arguments = format!(
            "--listen {} --invite-file invite --max-rewind auto --scene {scene} --metrics {metrics}",
            any_port()
        );
        let mut command = Command::new(env!("CARGO_BIN_EXE_backswing-host"));
        Ok(Self {
            host: Process::of(command.args(arguments.split(' ')).current_dir(&folder))?,
            metrics_url: format!("http://{metrics}/metrics"),
            folder,
        })
    }
}

/// Over all hosts.
#[derive(Default)]
struct Totals {
    cpu_seconds: f64,
    own_mib: f64,
    peak_mib: f64,
    guests: f64,
    skipped_ticks: f64,
    sent: f64,
    received: f64,
}

impl Totals {
    fn of(matches: &[Match]) -> anyhow::Result<Self> {
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .build()
            .new_agent();
        let mut totals = Self::default();
        for one in matches {
            let page = agent
                .get(&one.metrics_url)
                .call()?
                .body_mut()
                .read_to_string()?;
            let value = |name: &str| {
                let prefix = format!("backswing_{name} ");
                let value = page.lines().find_map(|line| line.strip_prefix(&prefix));
                value
                    .and_then(|value| value.parse::<f64>().ok())
                    .context(prefix)
            };
            totals.cpu_seconds += one.host.cpu_time()?.as_secs_f64();
            totals.own_mib += one.host.proportional_memory_mib()?;
            totals.peak_mib += one.host.peak_memory_mib()?;
            totals.guests += value("guests")?;
            totals.skipped_ticks += value("skipped_ticks_total")?;
            totals.sent += value("sent_bytes_total")?;
            totals.received += value("received_bytes_total")?;
        }
        Ok(totals)
    }
}
