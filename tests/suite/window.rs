//! The keyboard guest: the real executable, in a real window, with real key events.

use std::net::UdpSocket;
use std::process::Command;

use backswing_arena::draw::{Color, Style};
use backswing_arena::px;
use backswing_guest::Summary;
use backswing_netem::Link;
use backswing_shared::{FrameRecord, HitRecord, Pos, SeenRecord, Verdict, read_json};

use crate::namespace::Namespace;
use crate::process::*;
use crate::window_desktop::Desktop;

/// The first guest of the `post` scene starts level with the post, to its left, and walks past this.
const WELL_LEFT_OF_THE_START: Pos = Pos::px(400, 360);

fn command(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace());
    command
}

fn hits_by(here: &Sandbox, folder: &str, guest: &str) -> Vec<HitRecord> {
    here.records::<HitRecord>(&format!("{folder}/hits.jsonl"))
        .into_iter()
        .filter(|hit| hit.guest == guest)
        .collect()
}

/// Backs away from the post, turns round and shoots it, which works however slow the machine is.
fn walk_and_shoot(here: &Sandbox, desktop: &Desktop) {
    desktop.xdotool("keydown a");
    wait_until("the player has walked", || {
        let frames: Vec<FrameRecord> = here.records("run/guests/player/frames.jsonl");
        frames.iter().any(|frame| {
            frame
                .me
                .is_some_and(|me| me.x < WELL_LEFT_OF_THE_START.x - px(50))
        })
    });
    desktop.xdotool("keyup a key --delay 0 Right k");
    wait_until("the host has judged the shot", || {
        !hits_by(here, "run", "player").is_empty()
    });

    let shot = hits_by(here, "run", "player").remove(0).decision;
    assert_eq!(
        (&*shot.kind, shot.verdict, shot.origin.y),
        ("shot", Verdict::Hit, WELL_LEFT_OF_THE_START.y)
    );
    assert!(shot.origin.x < WELL_LEFT_OF_THE_START.x, "{shot:?}");
}

#[test]
fn with_no_display_the_guest_and_play_say_so_and_start_nothing() {
    let here = Sandbox::new();
    for (program, arguments) in [(GUEST, ""), (BACKSWING, "play --listen 127.0.0.1:0")] {
        let mut command = command(program, arguments);
        command
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET");
        here.start_command(&mut command)
            .finish()
            .fails(1, "no display");
    }
    assert!(!here.path("runs").exists());
    here.run(GUEST, "--link slow").fails(2, "not a preset");
    here.run(GUEST, "--frames").fails(2, "--out");
    here.run(BACKSWING, "play --listen 127.0.0.1:0 --max-guests 2")
        .fails(2, "--max-guests 3");
    here.run(BACKSWING, "play --listen 127.0.0.1:0 --count 32")
        .fails(2, "--max-guests 65");
    here.run(BACKSWING, "play --listen 127.0.0.1:0 --count 512")
        .fails(2, "no seat for you");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn keys_move_and_hit_beside_bots_in_one_run_folder_and_a_bot_replays_them() {
    let here = Sandbox::new();
    let (desktop, host) = (Desktop::new(&here), here.host("--scene post"));
    // It is given no invite, so it asks for one.
    let guest = "exec \"$0\" --out run --frames --link clean --record keys.txt --record-link link.csv < invite.txt";
    let guest = desktop.open(Command::new("sh").args(["-c", guest, GUEST]));
    assert!(guest.stderr().contains("Paste the host's invite"));
    let bots = here.start(BOTS, "invite.txt --bot snipe --out run");

    walk_and_shoot(&here, &desktop);
    desktop.xdotool("mousemove 20 300 click 1");
    wait_until("the host has judged the swing", || {
        hits_by(&here, "run", "player").len() == 2
    });
    wait_until("the bot has shot too", || {
        !hits_by(&here, "run", "bot-1").is_empty()
    });
    desktop.xdotool("key Escape");
    assert!(
        guest
            .finish()
            .ok()
            .contains("Attacks: 2. Seen to land: 1. Counted by the host: 1.")
    );
    for process in [bots, host] {
        process.signal("TERM");
        process.finish().ok();
    }

    let played = hits_by(&here, "run", "player");
    let seen: Vec<SeenRecord> = here.records("run/guests/player/attacks.jsonl");
    assert!(
        seen.iter()
            .map(|seen| (seen.step, seen.saw))
            .eq(played.iter().map(|hit| (hit.step, hit.decision.verdict)))
    );
    assert!(here.path("run/guests/bot-1/summary.json").exists());
    assert!(
        format!("trace={}", here.path("link.csv").display())
            .parse::<Link>()
            .unwrap()
            .is_impaired()
    );

    let seconds = played[1].step.0 / 60 + 3;
    here.run(
        BACKSWING,
        &format!("sim --bot keys.txt --duration {seconds}s --out replay"),
    )
    .ok();
    let decisions = |hits: Vec<HitRecord>| -> Vec<_> {
        hits.into_iter()
            .map(|HitRecord { step, decision, .. }| {
                (step, decision.origin, decision.shape, decision.verdict)
            })
            .collect()
    };
    assert_eq!(
        decisions(hits_by(&here, "replay", "bot-1")),
        decisions(played)
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_overlay_and_the_switches_show_on_screen_and_losing_focus_lets_go_of_keys() {
    let here = Sandbox::new();
    let (desktop, _host) = (Desktop::new(&here), here.host("--scene post"));
    let guest = desktop.open(&mut command(
        GUEST,
        "invite.txt --out run --record keys.txt",
    ));
    assert!(
        !desktop.shows("Simulated link", Color::AMBER.into())
            && !desktop.shows("Round trip", Color::SILVER.into())
    );

    desktop.xdotool("key 4 keydown k");
    desktop.wait_for_text("host: hit", Color::LIME);
    desktop.focus_elsewhere();
    desktop.xdotool("keyup k");
    desktop.focus();
    desktop.xdotool("key Tab 1 2 3");
    desktop.wait_for_text("Round trip", Color::SILVER);
    desktop.wait_for_text("Prediction: off", Color::AMBER);
    desktop.wait_for_text("fixed:100ms", Color::BONE);
    desktop.wait_for_text("Simulated link: clean", Color::AMBER);

    desktop.xdotool("keydown j");
    wait_until("a swing is judged", || {
        hits_by(&here, "run", "player")
            .iter()
            .any(|hit| hit.decision.kind == "swing")
    });
    desktop.xdotool("keyup j key Escape");
    guest.finish().ok();
    let keys = here.read("keys.txt");
    let (_, after_swing) = keys.rsplit_once("hold swing").unwrap();
    assert!(!after_swing.contains("shoot"), "{keys}");
    let summary: Summary = read_json(here.path("run/guests/player/summary.json")).unwrap();
    assert_eq!(summary.link, "none + clean");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_window_says_that_it_is_reconnecting_and_then_plays_the_same_character() {
    let here = Sandbox::new();
    let (desktop, host) = (Desktop::new(&here), here.host("--scene post"));
    let _guest = desktop.open(&mut command(GUEST, "invite.txt --out run --frames"));
    walk_and_shoot(&here, &desktop);

    let banner = Style::tinted(Color::AMBER).zoomed(3);
    host.signal("STOP");
    desktop.wait_for_text("RECONNECTING", banner);
    host.signal("CONT");
    wait_until("the banner has gone", || {
        !desktop.shows("RECONNECTING", banner)
    });
    desktop.xdotool("keydown k");
    wait_until("another shot is judged", || {
        hits_by(&here, "run", "player").len() >= 2
    });
    let hits = hits_by(&here, "run", "player");
    assert_eq!(
        (hits[1].player, hits[1].decision.origin),
        (hits[0].player, hits[0].decision.origin)
    );
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn play_prints_an_invite_seats_two_bots_and_leaves_no_child_even_when_killed() {
    let here = Sandbox::new();
    let desktop = Desktop::new(&here);
    let play = desktop.open(&mut command(
        BACKSWING,
        "play --listen 127.0.0.1:0 --scene post --link far --out run",
    ));
    desktop.xdotool("keydown k");
    for name in ["player", "bot-1", "bot-2"] {
        wait_until("everyone has attacked", || {
            !hits_by(&here, "run", name).is_empty()
        });
    }
    assert!(
        hits_by(&here, "run", "player")
            .iter()
            .all(|hit| hit.cap.as_ms() > 150.0)
    );

    let printed = play.stdout();
    let (address, _) = printed
        .split_once("backswing://")
        .unwrap()
        .1
        .split_once('/')
        .unwrap();
    play.signal("KILL");
    wait_until("the host has let go of its port", || {
        UdpSocket::bind(address).is_ok()
    });
    wait_until("the bots have finished", || {
        ["bot-1", "bot-2"].iter().all(|name| {
            here.path(&format!("run/guests/{name}/summary.json"))
                .exists()
        })
    });
}

#[test]
#[ignore = "needs Xvfb, xdotool, and root to make network namespaces"]
fn a_guest_in_one_network_namespace_joins_a_host_in_another() {
    let here = Sandbox::new();
    let [home, away] = ["home", "away"].map(|name| Namespace::new(&here, name));
    home.ip(&format!(
        "link add wire type veth peer name wire netns {}",
        away.name
    ));
    for (namespace, address) in [(&home, "10.77.0.1/24"), (&away, "10.77.0.2/24")] {
        namespace.ip(&format!("address add {address} dev wire"));
        namespace.ip("link set wire up");
    }

    // The host has no listen options, and the guest uses an invite just as it was printed.
    let host = here.start_command(&mut home.command(HOST, "--scene post --out run"));
    wait_until("the host is ready", || host.stdout().contains("Hit log"));
    here.write(
        "invite.txt",
        host.stdout()
            .lines()
            .find(|line| line.contains("//10.77.0.1:"))
            .unwrap(),
    );
    let desktop = Desktop::new(&here);
    let _guest = desktop.open(&mut away.command(GUEST, "invite.txt --out run --frames"));
    walk_and_shoot(&here, &desktop);
}

#[test]
#[ignore = "needs Xvfb, and root to hide a library in a mount namespace"]
fn a_missing_keyboard_library_is_named() {
    let here = Sandbox::new();
    let desktop = Desktop::new(&here);
    let hide = "mount --bind /dev/null \"$(ldconfig -p | grep -om1 '/.*libxkbcommon-x11.so.0')\" && exec \"$0\"";
    let guest = desktop.start(Command::new("unshare").args(["--mount", "sh", "-c", hide, GUEST]));
    guest.finish().fails(1, "libxkbcommon-x11 is missing");
}
