//! `--agones`, against a sidecar that behaves, and against ones that are late, slow or failing.

use std::net::UdpSocket;
use std::process::Command;
use std::time::Duration;

use backswing_netem::{Link, Relay, RelayOptions};
use backswing_shared::Invite;

use crate::agones_sidecar::{Cluster, Sidecar};
use crate::process::*;

const INVITE: &str = "agones.dev/sdk-invite";

/// A host in a pod. A relay stands in for the node's port, which is not the container's.
struct Pod {
    here: Sandbox,
    sidecar: Sidecar,
    host: Running,
    _node_port: Relay,
}

impl Pod {
    fn new(cluster: Cluster, arguments: &str) -> Self {
        let here = Sandbox::new();
        let any_port = "127.0.0.1:0".parse().unwrap();
        let listen = UdpSocket::bind(any_port).unwrap().local_addr().unwrap();
        let link: Link = "none".parse().unwrap();
        let relay = Relay::start(RelayOptions::new(any_port, listen, link)).unwrap();
        let port = relay.local_addr().port();
        let sidecar = Sidecar::new(Cluster { port, ..cluster });
        let arguments = format!("--agones --listen {listen} --scene post --out run {arguments}");
        let host = here.start_command(
            Command::new(HOST)
                .args(arguments.split_whitespace())
                .env("AGONES_SDK_HTTP_PORT", sidecar.address.port().to_string()),
        );
        Self {
            here,
            sidecar,
            host,
            _node_port: relay,
        }
    }

    fn started(cluster: Cluster, arguments: &str) -> Self {
        let mut pod = Self::new(cluster, arguments);
        pod.sidecar.start();
        pod
    }

    fn allocate(&self) -> Invite {
        let mut annotations = None;
        wait_until("it can be allocated", || {
            annotations = self.sidecar.allocate();
            annotations.is_some()
        });
        let invite: Invite = annotations.unwrap()[INVITE].parse().unwrap();
        let port = self.sidecar.cluster().port;
        assert_eq!(invite.address().to_string(), format!("127.0.0.1:{port}"));
        invite
    }

    /// Waits until Agones is told, and then does as Kubernetes would.
    fn finish(self) -> Finished {
        wait_until("it shuts down", || {
            self.sidecar.cluster().state == "Shutdown"
        });
        assert!(self.here.read("run/events.jsonl").contains("finished"));
        self.host.signal("TERM");
        self.host.finish()
    }
}

#[test]
fn a_host_waits_for_a_late_sidecar_serves_one_match_and_shuts_down_when_it_has_emptied() {
    let mut pod = Pod::new(Cluster::default(), "");
    wait_until("it finds no sidecar", || {
        pod.host.stderr().contains("trying again")
    });
    pod.sidecar.start();
    let invite = pod.allocate();
    let calls = pod.sidecar.cluster().calls.clone();
    let first = |call: &str| calls.iter().position(|it| it == call).unwrap();
    assert!(first("PUT /metadata/annotation") < first("POST /ready"));

    let bots = pod.here.start(BOTS, &format!("{invite} --bot snipe"));
    wait_until("the bot shoots", || {
        !pod.here.read("run/hits.jsonl").is_empty()
    });
    let pings = pod.sidecar.count("POST /health");
    wait_until("health goes on", || {
        pod.sidecar.count("POST /health") > pings + 1
    });
    assert_eq!(pod.sidecar.cluster().state, "Allocated");
    bots.signal("TERM");
    bots.finish().ok();

    assert_eq!(pod.sidecar.count("POST /ready"), 1);
    let host = pod.finish();
    assert!(!format!("{host:?}").contains("backswing://"), "{host:?}");
    host.ok();
}

#[test]
fn a_slow_failing_and_forgetful_sidecar_gets_the_invite_before_anyone_can_allocate() {
    let paths = [
        "/gameserver",
        "/ready",
        "/health",
        "/metadata/label",
        "/shutdown",
    ];
    let cluster = Cluster {
        has_address_only_when_ready: true,
        forgets: 1,
        fails: paths.map(|path| (path, 1)).into(),
        delay: Duration::from_millis(150),
        ..Cluster::default()
    };
    // Nobody comes.
    let pod = Pod::started(cluster, "--agones-wait 100ms");
    pod.allocate();
    let host = pod.finish();
    assert!(host.stderr.contains("POST /ready failed"), "{host:?}");
    host.ok();
}

#[test]
fn ready_is_never_repeated_to_a_server_that_has_its_match() {
    let cluster = Cluster {
        loses_the_answer_to_ready: true,
        ..Cluster::default()
    };
    let pod = Pod::started(cluster, "");
    wait_until("it has looked again", || {
        pod.sidecar.count("GET /gameserver") > 3
    });
    assert_eq!(pod.sidecar.count("POST /ready"), 1);

    pod.host.signal("TERM");
    pod.host.finish().ok();
    assert_eq!(pod.sidecar.cluster().state, "Shutdown");
}

#[test]
fn garbage_from_the_sidecar_is_named_and_outlasted() {
    let pod = Pod::new(Cluster::default(), "");
    let (mut sidecar, host) = (pod.sidecar, pod.host);
    sidecar.cluster().garbage = Some(b"<html>".into());
    sidecar.start();
    for (garbage, cause) in [
        (b"<html>".into(), "not a GameServer"),
        (vec![b' '; 2 << 20], "larger than"),
        (
            br#"{"status":{"address":"\u001b[2J","ports":[{"port":1}]}}"#.into(),
            "gives this server the address",
        ),
    ] {
        sidecar.cluster().garbage = Some(garbage);
        wait_until(cause, || host.stderr().contains(cause));
    }
    assert!(sidecar.count("POST /ready") == 0 && !host.stderr().contains('\x1b'));
    sidecar.cluster().garbage = None;
    wait_until("it is ready", || sidecar.allocate().is_some());
}

#[test]
fn a_wrong_port_for_the_sidecar_is_a_wrong_call() {
    let here = Sandbox::new();
    let mut host = Command::new(HOST);
    host.args(["--agones", "--listen", "127.0.0.1:0"]);
    here.start_command(host.env("AGONES_SDK_HTTP_PORT", "soon"))
        .finish()
        .fails(2, "AGONES_SDK_HTTP_PORT");
    assert!(!here.path("runs").exists());
}
