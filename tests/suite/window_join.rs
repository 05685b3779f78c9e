//! Joining from the window, with a real clipboard and nothing on standard input.

use std::net::UdpSocket;
use std::process::Command;

use backswing_arena::draw::Color;
use backswing_shared::{Identity, Invite};

use crate::process::*;
use crate::window_desktop::Desktop;

const CLICK_ON_THE_INVITE: &str = "mousemove 400 150 click 1";
const CLICK_ON_JOIN: &str = "mousemove 320 180 click 1";

fn open_with_no_invite(desktop: &Desktop) -> Running {
    let guest = desktop.start(&mut Command::new(GUEST));
    desktop.wait_for_text("Your name", Color::SILVER);
    desktop.focus();
    guest
}

#[test]
#[ignore = "needs Xvfb, xdotool and xclip"]
fn a_pasted_message_joins_and_the_window_stays_to_say_why_the_match_stopped() {
    let here = Sandbox::new();
    let (desktop, host) = (Desktop::new(&here), here.host("--scene post"));
    let invite: Invite = here.read("invite.txt").parse().unwrap();
    let guest = open_with_no_invite(&desktop);

    let _copied = desktop.copy(&format!("Come and play!\r\n{invite}\r\nSee you"));
    desktop.xdotool("key shift+n o r t h x BackSpace ctrl+v");
    desktop.wait_for_text(&format!("To {}", invite.address()), Color::LIME);
    desktop.xdotool("key Return");
    desktop.wait_for_game();
    desktop.xdotool("key k");
    wait_until("the host has judged a shot by that name", || {
        here.read("run/hits.jsonl").contains("\"North\"")
    });

    desktop.xdotool("keydown w");
    host.signal("TERM");
    desktop.wait_for_text("Stopped: the host", Color::AMBER);
    host.finish().ok();
    // Long enough for the key to repeat, which must not type.
    desktop.xdotool("sleep 1 keyup w");

    std::fs::remove_dir_all(here.path("run")).unwrap();
    let _host = here.host("--scene post");
    let _copied = desktop.copy(&here.read("invite.txt"));
    desktop.xdotool(&format!("{CLICK_ON_THE_INVITE} {CLICK_ON_JOIN}"));
    desktop.wait_for_game();
    desktop.xdotool("key Escape");
    let guest = guest.finish();
    assert_eq!(guest.stderr.matches("as North.").count(), 2, "{guest:?}");
    guest.ok();
}

#[test]
#[ignore = "needs Xvfb, xdotool and xclip"]
fn each_mistake_is_named_in_the_window_and_can_be_mended_there() {
    let here = Sandbox::new();
    let (desktop, _host) = (Desktop::new(&here), here.host("--scene post"));
    let invite: Invite = here.read("invite.txt").parse().unwrap();
    let guest = open_with_no_invite(&desktop);

    desktop.xdotool("key Return");
    desktop.wait_for_text("Paste an invite first", Color::AMBER);
    desktop.xdotool("key ctrl+v");
    desktop.wait_for_text("it holds no text", Color::AMBER);
    for (text, cause) in [
        ("héllo \x1b[2J ".repeat(20_000), "there is no invite in it"),
        (invite.to_string()[..50].to_owned(), "cut short"),
    ] {
        let _copied = desktop.copy(&text);
        desktop.xdotool("key shift+Insert");
        desktop.wait_for_text(cause, Color::AMBER);
    }

    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let _copied = desktop.copy(&invite.at(silent.local_addr().unwrap()).to_string());
    desktop.xdotool("key ctrl+v Return Escape");
    desktop.wait_for_text("Cancelled", Color::SILVER);
    desktop.xdotool("key Return");
    desktop.wait_for_text("nobody answered", Color::AMBER);

    let stale = Identity::generate().unwrap();
    let _copied = desktop.copy(&stale.invite(invite.address().clone()).to_string());
    desktop.xdotool("key ctrl+v Return");
    desktop.wait_for_text("another certificate", Color::AMBER);
    desktop.xdotool("key Escape");
    guest.finish().fails(1, "ask for a new invite");
}

#[test]
#[ignore = "needs Xvfb"]
fn an_invite_on_standard_input_still_ends_with_an_exit_status() {
    let here = Sandbox::new();
    let (desktop, host) = (Desktop::new(&here), here.host("--scene post"));
    let invite: Invite = here.read("invite.txt").parse().unwrap();
    let start = |input: &str| {
        here.write("input.txt", input);
        desktop.start(Command::new("sh").args(["-c", "exec \"$0\" < input.txt", GUEST]))
    };

    let cut_short = &invite.to_string()[..50];
    start(cut_short).finish().fails(2, "cut short");
    let stale = Identity::generate().unwrap();
    let stale = stale.invite(invite.address().clone()).to_string();
    start(&stale).finish().fails(1, "ask for a new invite");

    let guest = start(&invite.to_string());
    desktop.wait_for_game();
    host.signal("TERM");
    guest.finish().ok();
}
