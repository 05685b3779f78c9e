//! Starting and stopping a `HostThread` and a `GuestThread` without holding up a frame loop.

use std::net::{Ipv4Addr, UdpSocket};
use std::sync::mpsc;
use std::time::Duration;

use backswing_guest::{Frame, GuestEvent, GuestLog, GuestThread, Pilot, PlayError, Summary};
use backswing_host::{HostEvent, HostLog, HostThread, StartError};
use backswing_shared::{FrameRecord, Goodbye, read_json, read_lines};

use crate::process::{Sandbox, wait_until};
use crate::tag::{Keys, Tag};

/// Longer than anything takes on the slowest machine.
const PATIENCE: Duration = Duration::from_secs(60);

fn quiet_game() -> Tag {
    Tag::new(|_| {})
}

/// Runs to the right, and passes on the name that it is given.
struct Runner(mpsc::Sender<String>);

impl Pilot<Tag> for Runner {
    fn steer(&mut self, _: &Frame<Tag>) -> Keys {
        Keys { run: 1, tag: false }
    }

    fn notice(&mut self, event: GuestEvent<String>) {
        if let GuestEvent::Joined { name, .. } = event {
            self.0.send(name).unwrap();
        }
    }
}

#[test]
fn a_pilot_steers_and_shares_the_events_until_its_guest_is_asked_to_leave() {
    let here = Sandbox::new();
    let host = HostThread::builder(quiet_game()).spawn().unwrap();
    let (tell, names) = mpsc::channel();
    let guest = GuestThread::builder(host.invite())
        .pilot(Runner(tell))
        .log_to(here.path("run"))
        .spawn()
        .unwrap();
    guest.hold(Keys {
        run: -1,
        tag: false,
    });

    assert!(guest.wait_for_join(PATIENCE));
    wait_until("the pilot has run to the right", || {
        guest.frame().unwrap().me.pos.x > 80
    });
    let name = names.recv().unwrap();
    assert!(matches!(
        guest.poll_event(),
        Some(GuestEvent::Joined { .. })
    ));

    guest.set_link_name("clean + far");
    guest.request_leave();
    wait_until("the guest has left", || guest.has_ended());
    assert_eq!(names.try_recv(), Err(mpsc::TryRecvError::Disconnected));
    let folder = GuestLog::folder(here.path("run"), &name);
    let summary: Summary = read_json(folder.join("summary.json")).unwrap();
    assert_eq!(summary.link, "clean + far");
    assert_eq!(guest.leave().unwrap(), Goodbye::Left);
}

#[test]
fn a_guest_that_cannot_make_its_log_has_not_joined_and_its_pilot_never_runs() {
    let here = Sandbox::new();
    std::fs::write(here.path("run"), "not a folder").unwrap();
    let host = HostThread::builder(quiet_game()).spawn().unwrap();
    let (tell, names) = mpsc::channel();
    let guest = GuestThread::builder(host.invite())
        .pilot(Runner(tell))
        .log_to(here.path("run"))
        .spawn()
        .unwrap();

    assert!(!guest.wait_for_join(Duration::MAX));
    assert!(matches!(guest.leave(), Err(PlayError::Log(_))));
    assert!(names.recv().is_err());
}

#[test]
fn a_host_takes_its_port_early_records_its_frames_and_says_why_it_stopped() {
    let here = Sandbox::new();
    let taken = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let mut builder = HostThread::builder(quiet_game())
        .log_to(here.path("run"))
        .record_frames(true);
    let refused = builder.bind(taken.local_addr().unwrap());
    assert!(matches!(refused, Err(StartError::Listen { .. })));
    let address = builder.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    assert!(UdpSocket::bind(address).is_err());
    assert!(!here.path("run").exists());

    let host = builder.spawn().unwrap();
    assert_eq!(host.invite().address().to_string(), address.to_string());
    let guest = GuestThread::<Tag>::builder(host.invite()).spawn().unwrap();
    assert!(matches!(
        host.wait_for_event(PATIENCE),
        Some(HostEvent::Noticed(_))
    ));
    assert!(guest.wait_for_join(PATIENCE));

    host.request_stop(Goodbye::HostStopped);
    wait_until("both have ended", || guest.has_ended() && host.has_ended());
    assert_eq!(guest.leave().unwrap(), Goodbye::HostStopped);
    host.stop().unwrap();
    let mut frames = read_lines::<FrameRecord>(here.path("run/frames.jsonl")).unwrap();
    assert!(frames.next().unwrap().is_ok());
}

#[test]
fn the_game_can_be_had_back_though_the_log_has_failed() {
    // Past the first few, logs are opened anew for each write, so taking their folder away fails them.
    wait_until("a log has failed", || {
        let here = Sandbox::new();
        let others = (0..16).map(|n| HostLog::create(here.path(&n.to_string())).unwrap());
        let _others = Vec::from_iter(others);
        let host = HostThread::builder(quiet_game()).log_to(here.path("run"));
        let host = host.spawn().unwrap();
        std::fs::remove_dir_all(here.path("run")).unwrap();
        host.between_ticks(|host| host.game_mut().0.applied.push((7, 0, 0.0)));
        let (game, logged) = host.finish();
        assert_eq!(game.applied, [(7, 0, 0.0)]);
        logged.is_err()
    });
}

#[test]
fn a_host_on_every_address_invites_this_machine_by_ipv4() {
    let mut builder = HostThread::builder(quiet_game());
    let bound = builder.bind("[::]:0".parse().unwrap());
    let bound = bound.or_else(|_| builder.bind("0.0.0.0:0".parse().unwrap()));
    let host = builder.spawn().unwrap();
    let port = bound.unwrap().port();
    assert_eq!(
        host.invite().address().to_string(),
        format!("127.0.0.1:{port}")
    );
    let guest = GuestThread::<Tag>::builder(host.invite()).spawn().unwrap();
    assert!(guest.wait_for_join(PATIENCE));
}
