//! The real executables on real sockets, behind the kernel's own bottleneck.

use backswing_guest::Summary;
use backswing_host::{Happening, Notice};
use backswing_shared::internal::interpolation::MAX_EXTRAPOLATION;
use backswing_shared::{FrameRecord, Span, read_json, read_lines};
use serde_json::Value;

use crate::namespace::Namespace;
use crate::process::*;

const HOST_IP: &str = "10.77.0.1";

/// A host's machine and a guest's, with a switch between them. The bottleneck is in the switch, so
/// that neither machine's own socket feels it.
struct Line<'a> {
    here: &'a Sandbox,
    home: Namespace<'a>,
    switch: Namespace<'a>,
    away: Namespace<'a>,
}

impl<'a> Line<'a> {
    fn new(here: &'a Sandbox) -> Self {
        let [home, switch, away] =
            ["home", "switch", "away"].map(|role| Namespace::new(here, role));
        switch.add_bridge("hub");
        for (port, machine, number) in [("home", &home, 1), ("away", &away, 2)] {
            switch.plug_in(("hub", port), machine, "wire");
            machine.ip(&format!("address add 10.77.0.{number}/24 dev wire"));
        }
        Self {
            here,
            home,
            switch,
            away,
        }
    }

    /// Limits what reaches the guest, with a queue of 64 kB.
    fn narrow_to(&self, rate: &str) {
        let tbf = format!("qdisc add dev away root tbf rate {rate} burst 1600 limit 64000");
        self.switch.run("tc", &tbf).ok();
    }

    fn host(&self, ip: &str, scene: &str) -> Running {
        let arguments =
            format!("--listen {ip}:47600 --scene {scene} --invite-file invite.txt --out run");
        let host = self.home.start(HOST, &arguments);
        wait_until("the host is ready", || host.stdout().contains("Hit log"));
        host
    }

    fn play(&self, arguments: &str) -> Summary {
        let arguments = format!("invite.txt --out run {arguments}");
        self.away.run(BOTS, &arguments).ok();
        read_json(self.here.path("run/guests/bot-1/summary.json")).unwrap()
    }
}

#[test]
#[ignore = "needs iproute2, and root to make network namespaces"]
fn a_crowd_plays_smoothly_on_a_96_kbit_line() {
    let here = Sandbox::new();
    let line = Line::new(&here);
    line.narrow_to("96kbit");
    let _host = line.host(HOST_IP, "swarm:256");
    let summary = line.play("--bot strafe@delay=30ms --duration 60s --frames");

    let frames = read_lines::<FrameRecord>(here.path("run/guests/bot-1/frames.jsonl")).unwrap();
    let is_frozen = |frame: &FrameRecord| frame.view - frame.newest > MAX_EXTRAPOLATION;
    let mut frames = frames
        .map(Result::unwrap)
        .map(|frame| (frame.at, is_frozen(&frame)));
    let (start, _) = frames.next().unwrap();
    let settled = Vec::from_iter(frames.filter(|(at, _)| *at - start > Span::ms(5000)));
    let frozen = settled.iter().filter(|(_, is_frozen)| *is_frozen).count();
    println!(
        "{frozen} of {} frames frozen, {} snapshots, {} B/s",
        settled.len(),
        summary.figures.snapshots_received,
        summary.down_bytes_per_s
    );
    let figures = &summary.figures;
    assert!(
        figures.snapshots_sent * 200 < figures.steps_made * 97,
        "the line held nothing back"
    );
    assert!(frozen * 100 < settled.len(), "{summary:?}");
}

#[test]
#[ignore = "needs iproute2 and iperf3, and root to make network namespaces"]
fn a_small_match_holds_its_rate_beside_a_tcp_download() {
    let here = Sandbox::new();
    let line = Line::new(&here);
    line.narrow_to("2mbit");
    let host = line.host(HOST_IP, "waves");
    let server = line.home.start(
        "iperf3",
        &format!("--server --one-off --forceflush --bind {HOST_IP}"),
    );
    wait_until("iperf3 listens", || server.stdout().contains("listening"));

    // The guest learns the idle line first, and then sees the queue fill.
    let bot = line
        .away
        .start(BOTS, "invite.txt --out run --bot fighter --duration 40s");
    wait_until("the bot is fighting", || {
        !here.read("run/hits.jsonl").is_empty()
    });
    let download = format!("--client {HOST_IP} --reverse --congestion reno --time 30 --json");
    let report = line.away.run("iperf3", &download).ok();
    bot.finish().ok();
    host.signal("TERM");
    host.finish().ok();

    let report: Value = serde_json::from_str(&report).unwrap();
    let downloaded = report["end"]["sum_received"]["bits_per_second"]
        .as_f64()
        .unwrap();
    let summary: Summary = read_json(here.path("run/guests/bot-1/summary.json")).unwrap();
    let figures = &summary.figures;
    println!(
        "the download got {downloaded:.0} bit/s; {} of {} snapshots came, in {} steps",
        figures.snapshots_received, figures.snapshots_sent, figures.steps_made
    );
    assert!(downloaded > 1.5e6, "the download didn't fill the line");
    let notices: Vec<Notice> = here.records("run/events.jsonl");
    let is_cut = |notice: &Notice| matches!(notice.what, Happening::SnapshotRate { .. });
    assert!(!notices.iter().any(is_cut), "{notices:?}");
    // One for every two steps.
    assert!(
        figures.snapshots_sent * 200 > figures.steps_made * 98,
        "{summary:?}"
    );
}

#[test]
#[ignore = "needs iproute2, IPv6, and root to make network namespaces"]
fn a_link_local_invite_works_with_the_guests_interface_as_its_zone() {
    let here = Sandbox::new();
    let line = Line::new(&here);
    line.home.ip("address add fe80::1/64 dev wire nodad");
    line.away.ip("address add fe80::2/64 dev wire nodad");
    let _host = line.host("[::]", "post");
    let token = here
        .read("invite.txt")
        .trim()
        .rsplit('/')
        .next()
        .unwrap()
        .to_owned();
    here.write(
        "invite.txt",
        format!("backswing://[fe80::1%wire]:47600/{token}"),
    );
    assert!(
        line.play("--bot idle --duration 300ms")
            .figures
            .snapshots_received
            > 0
    );
}
