//! `play.html` in real browsers, used with real keys and pointers. Build it first, with `.ci/web`.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener, UdpSocket};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backswing_guest::Summary;
use backswing_host::HostThread;
use backswing_shared::internal::io::date;
use backswing_shared::internal::quic::WebIdentity;
use backswing_shared::internal::wire::Week;
use backswing_shared::{HitRecord, Identity, SeenRecord, Verdict, WebInvite, read_json};
use serde_json::{Value, json};

use crate::browser::{Browser, STRANGE_NAME, built_page};
use crate::process::{BACKSWING, BOTS, HOST, NETEM, Running, Sandbox, wait_until};
use crate::tag::Tag;

/// WebDriver's codes for keys.
const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";
const RIGHT: &str = "\u{e014}";

const HOSTILE_NAME: &str = "<img id=harm src=x>";

fn web_host(here: &Sandbox, arguments: &str) -> (Running, WebInvite) {
    let host = here.host(&format!(
        "--web-invite-file web.txt --max-rewind auto {arguments}"
    ));
    (host, here.read("web.txt").parse().unwrap())
}

fn link_to(invite: &WebInvite, query: &str) -> String {
    format!("{}?{query}#{invite}", built_page("play"))
}

#[track_caller]
fn wait_for_play(browser: &Browser) {
    let state = || browser.eval("document.body.dataset.state");
    wait_until("the page plays", || {
        state() == "playing" || state() == "ended"
    });
    assert_eq!(state(), "playing", "{}", browser.text("#notice"));
}

#[track_caller]
fn assert_says(browser: &Browser, title: &str, detail: &str) {
    wait_until("the page gives up", || {
        browser.eval("document.body?.dataset.state") == "ended"
    });
    let notice = browser.text("#notice");
    assert!(
        notice.contains(title) && notice.contains(detail),
        "{notice}"
    );
}

/// The same in Chromium, which can also save a picture of it at each size.
#[track_caller]
fn assert_explains(browser: &Browser, title: &str, detail: &str) {
    assert_says(browser, title, detail);
    let name = title.replace([' ', '\''], "-");
    for (size, width, height) in [("phone", 390, 720), ("desktop", 1366, 768)] {
        browser.use_screen(width, height, size == "phone");
        browser.offer_screenshot(&format!("{name}-{size}"));
    }
}

fn tap(browser: &Browser, key: &str) {
    browser.key("keyDown", key);
    browser.key("keyUp", key);
}

/// The host's decisions on the attacks of the player called `name`.
fn attacks_of(here: &Sandbox, name: &str) -> Vec<HitRecord> {
    let mut records = here.records::<HitRecord>("run/hits.jsonl");
    records.retain(|record| record.guest == name && !record.threat);
    records
}

/// How many times the host has logged `what`.
fn count_notices(here: &Sandbox, what: &str) -> usize {
    here.read("run/events.jsonl").matches(what).count()
}

fn plays_with_native_bots_and_passes_the_audit(browser: &Browser) {
    let here = Sandbox::new();
    let (host, invite) = web_host(&here, "--scene dummy");
    let to = invite.address();
    let relay = here.start(
        NETEM,
        &format!("relay --listen 127.0.0.1:0 --to {to} --link everything"),
    );
    wait_until("the relay is ready", || relay.stdout().ends_with('\n'));
    let listening = relay.stdout();
    let address: SocketAddr = listening
        .split_whitespace()
        .last()
        .unwrap()
        .parse()
        .unwrap();
    let bots = here.start(
        BOTS,
        "invite.txt --bot fighter@everything --bot snipe@far --out run",
    );

    browser.open_in_new_tab(&link_to(&invite.at(address), "name=north"));
    wait_for_play(browser);
    browser.key("keyDown", "k");
    wait_until("it shoots", || !attacks_of(&here, "north").is_empty());
    for _ in 0..5 {
        tap(browser, RIGHT);
    }
    // The dummy patrols across its line of fire.
    wait_until("it has hit three times", || {
        let attacks = attacks_of(&here, "north");
        let verdicts = attacks.iter().map(|attack| attack.decision.verdict);
        verdicts.filter(|&it| it == Verdict::Hit).count() >= 3
    });
    browser.key("keyUp", "k");

    tap(browser, ESCAPE);
    browser.click("#leave");
    assert_says(browser, "You have left", "Counted by the host");
    browser.click("#save");
    let zip = browser.sandbox.path("backswing-logs.zip");
    wait_until("the logs are saved", || {
        let test = Command::new("unzip").arg("-tq").arg(&zip).output();
        test.unwrap().status.success()
    });
    here.start_command(Command::new("unzip").arg(&zip).args(["-d", "run"]))
        .finish()
        .ok();
    for process in [bots, host] {
        process.signal("INT");
        process.finish().ok();
    }

    let seen = here.records::<SeenRecord>("run/guests/north/attacks.jsonl");
    assert!(seen[seen.len() - 1].origin.x > seen[0].origin.x, "it moved");
    let summary: Summary = read_json(here.path("run/guests/north/summary.json")).unwrap();
    assert!(summary.figures.seen_hits_counted >= 3, "{summary:?}");
    println!("{summary:?}\n{}", here.run(BACKSWING, "audit run").ok());

    // The audit forgives a guest that left no log, so hold this one's against the host's here too.
    let mut exact = 0;
    for judged in attacks_of(&here, "north").iter().filter(|it| !it.clamped) {
        let seen = seen.iter().find(|seen| seen.step == judged.step).unwrap();
        let judged = &judged.decision;
        assert_eq!(
            (seen.saw, seen.origin, seen.target_pos),
            (judged.verdict, judged.origin, judged.target_pos)
        );
        exact += 1;
    }
    assert!(exact >= 3 && !attacks_of(&here, "bot-1").is_empty());
}

#[test]
#[ignore = "needs Chromium, unzip and .ci/web"]
fn chromium_plays_with_native_bots_and_passes_the_audit() {
    plays_with_native_bots_and_passes_the_audit(&Browser::start());
}

#[test]
#[ignore = "needs Firefox, unzip and .ci/web"]
fn firefox_plays_with_native_bots_and_passes_the_audit() {
    plays_with_native_bots_and_passes_the_audit(&Browser::firefox());
}

/// Serves the page on loopback, for the rest of the test run. It gives its port, and every request.
pub fn serve_page(name: &str) -> (u16, Arc<Mutex<Vec<String>>>) {
    let page = std::fs::read(built_page(name).trim_start_matches("file://")).unwrap();
    let head = format!(
        "HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        page.len()
    );
    let answer = Arc::new([head.into_bytes(), page].concat());
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let requests = Arc::new(Mutex::new(Vec::new()));
    let seen = requests.clone();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let (answer, seen) = (answer.clone(), seen.clone());
            // A browser also opens connections that it never uses.
            std::thread::spawn(move || {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                seen.lock().unwrap().extend(head.into_iter().take(1));
                stream.write_all(&answer).ok();
            });
        }
    });
    (port, requests)
}

#[test]
#[ignore = "needs Chromium and .ci/web"]
fn the_demo_plays_through_the_chosen_link_and_asks_for_nothing_but_the_page() {
    let (port, requests) = serve_page("play");
    let browser = Browser::start();
    browser.use_screen(1366, 768, false);
    browser.open(&format!("http://127.0.0.1:{port}/play.html?timings"));
    wait_for_play(&browser);
    let chosen = |name| browser.eval(&format!("document.forms.switches.elements[{name:?}].value"));
    let steps = || browser.eval("timings.steps().length / 2").as_u64().unwrap();
    assert_eq!(chosen("link"), "far");
    wait_until("it has played a while", || steps() > 200);
    browser.offer_screenshot("demo");

    // The keys and the menu work the same switches.
    tap(&browser, "1");
    wait_until("prediction is off", || chosen("prediction") == "off");
    browser.click("[name=prediction][value=reconcile]");
    tap(&browser, "1");
    tap(&browser, "3");
    wait_until("the link is the next", || chosen("link") == "none");
    assert_eq!(chosen("prediction"), "off");

    browser.click("#link [value='']");
    browser.press("#own-link", &format!("delay=soon{ENTER}"));
    browser.wait_for("#link-error", "soon");

    let before = steps();
    browser.click("[name=scene][value=waves]");
    wait_for_play(&browser);
    assert!(steps() < before, "the match starts again");
    browser.click("#link [value=everything]");
    browser.click("#screen");
    tap(&browser, TAB);
    wait_until("it plays on", || steps() > 300);
    browser.offer_screenshot("demo-overlay");
    assert_eq!(
        *requests.lock().unwrap(),
        ["GET /play.html?timings HTTP/1.1"]
    );
    assert_eq!(
        browser.eval("performance.getEntriesByType('resource').length"),
        0
    );
}

#[test]
#[ignore = "needs Chromium and .ci/web"]
fn each_failure_is_explained_in_the_page() {
    let here = Sandbox::new();
    let (host, invite) = web_host(&here, "--max-guests 1 --identity host.json");
    let (port, _) = serve_page("play");
    // The page is then as one from a public site, which needs permission to reach this machine.
    let public = format!("--ip-address-space-overrides=127.0.0.1:{port}=public");
    let browser = Browser::chromium(&[&public]);
    let open = |url: &str| {
        browser.open("about:blank");
        browser.open(url);
    };
    let page = built_page("play");

    open(&format!("http://{STRANGE_NAME}:{port}/#{invite}"));
    assert_explains(&browser, "needs https", "plain http");
    browser.click("#demo");
    wait_for_play(&browser);

    let origin = format!("http://127.0.0.1:{port}");
    browser.devtools(
        "Browser.setPermission",
        json!({ "permission": { "name": "loopback-network" }, "setting": "denied", "origin": origin }),
    );
    open(&format!("{origin}/#{invite}"));
    assert_explains(&browser, "local network is blocked", "site's settings");

    let identity = Identity::load_or_create(here.path("host.json")).unwrap();
    let long_ago = WebIdentity::new(&identity, Week::of(date()).plus(-2).start()).unwrap();
    open(&link_to(&long_ago.invite(invite.address().clone()), ""));
    assert_explains(&browser, "has expired", "a new one");
    assert!(!browser.text("#choices").contains("Try again"));

    open(&format!("{page}#{}", here.read("invite.txt").trim()));
    assert_explains(&browser, "not a browser's invite", "installed game");
    open(&link_to(&invite, "playout=<b>"));
    assert_explains(&browser, "A setting is wrong", "playout: \"<b>\"");
    // That setting doesn't stand in the way of the next invite.
    browser.click("#other");
    browser.press("#invite", &format!("nonsense{ENTER}"));
    assert_says(&browser, "not a browser's invite", "looks like");
    assert_eq!(browser.eval("location.search + location.hash"), "");

    let silent = UdpSocket::bind("127.0.0.1:0").unwrap();
    let nobody = silent.local_addr().unwrap();
    open(&link_to(&invite.at(nobody), ""));
    assert_explains(&browser, "Nobody answered", &nobody.to_string());

    let other = HostThread::builder(Tag::new(|_| {}))
        .web(true)
        .spawn()
        .unwrap();
    open(&link_to(&other.web_invite().unwrap(), ""));
    assert_explains(&browser, "another version", "the same one");

    let bot = here.start(BOTS, "invite.txt --bot idle");
    wait_until("the bot has joined", || count_notices(&here, "joined") == 1);
    open(&link_to(&invite, ""));
    assert_explains(&browser, "The game is full", "when someone leaves");
    bot.signal("INT");
    bot.finish().ok();
    browser.click("#again");
    wait_for_play(&browser);
    host.signal("INT");
    assert_explains(&browser, "The host was stopped", "Attacks: 0");

    browser.devtools(
        "Page.addScriptToEvaluateOnNewDocument",
        json!({ "source": "delete globalThis.WebTransport" }),
    );
    open(&link_to(&invite, ""));
    assert_explains(&browser, "This browser can't join", "no WebTransport");
}

#[test]
#[ignore = "needs Chromium and .ci/web"]
fn a_pasted_invite_from_last_week_joins_and_outlasts_a_restart_and_a_name_stays_text() {
    let here = Sandbox::new();
    let (mut host, invite) = web_host(&here, "--identity host.json");
    let identity = Identity::load_or_create(here.path("host.json")).unwrap();
    let last_week = WebIdentity::new(&identity, Week::of(date()).plus(-1).start()).unwrap();
    let address = invite.address();

    let browser = Browser::start();
    browser.open(&built_page("play"));
    wait_for_play(&browser);
    browser.press("#name", HOSTILE_NAME);
    let message = format!("Come: <{}>!", last_week.invite(address.clone()));
    browser.press("#invite", &format!("{message}{ENTER}"));
    wait_for_play(&browser);
    tap(&browser, ESCAPE);
    browser.wait_for("#about", HOSTILE_NAME);
    assert_eq!(browser.eval("document.getElementById('harm')"), Value::Null);
    assert_eq!(
        browser.eval("document.getElementById('link').value"),
        "none"
    );

    host.child.kill().unwrap();
    host.child.wait().unwrap();
    // First after that crash, and then after a restart that the page is told of.
    for folder in ["second", "third"] {
        let flags = "--web --identity host.json --restartable";
        let again = here.start(HOST, &format!("--listen {address} {flags} --out {folder}"));
        wait_until("the page is back", || {
            let runs = std::fs::read_dir(here.path(folder)).into_iter().flatten();
            let mut logs = runs.map(|run| run.unwrap().path().join("events.jsonl"));
            logs.any(|log| std::fs::read_to_string(log).is_ok_and(|log| log.contains("joined")))
        });
        wait_for_play(&browser);
        again.signal("TERM");
        again.finish().ok();
    }
    browser.offer_screenshot("reconnecting");
}

#[test]
#[ignore = "needs Chromium and .ci/web"]
fn a_hidden_tab_lets_go_of_its_keys_and_steps_on_and_a_frozen_one_comes_back() {
    let here = Sandbox::new();
    let (_host, invite) = web_host(&here, "--scene post");
    let browser = Browser::start();
    let tab = browser.open_in_new_tab(&link_to(&invite, "name=north&timings"));
    wait_for_play(&browser);
    browser.eval(
        "document.addEventListener('visibilitychange', () => \
         (globalThis.changes ??= []).push(performance.now()))",
    );
    browser.key("keyDown", "k");
    wait_until("it shoots", || !attacks_of(&here, "north").is_empty());

    // For longer than a connection may be silent.
    browser.open_in_new_tab("about:blank");
    std::thread::sleep(Duration::from_secs(4));
    let shots = attacks_of(&here, "north").len();
    std::thread::sleep(Duration::from_secs(8));
    browser.switch_to(&tab);
    assert_eq!(attacks_of(&here, "north").len(), shots);
    wait_until("it is shown again", || browser.eval("changes.length") == 2);
    let while_hidden = |kind| {
        let times = format!("timings.{kind}().filter((_, index) => index % 2 === 0)");
        let count = format!("{times}.filter((at) => at > changes[0] && at < changes[1]).length");
        browser.eval(&count).as_u64().unwrap()
    };
    let (frames, steps) = (while_hidden("frames"), while_hidden("steps"));
    println!("while hidden: {frames} frames and {steps} steps");
    // Its timers alone would have made a dozen.
    assert!(frames < 5 && steps > 100);
    assert_eq!(count_notices(&here, "\"lost\""), 0);

    // As a phone does to a page in the background.
    let set_state =
        |state| browser.devtools("Page.setWebLifecycleState", json!({ "state": state }));
    set_state("frozen");
    std::thread::sleep(Duration::from_secs(12));
    set_state("active");
    wait_until("it has its player again", || {
        count_notices(&here, "rejoined") == 1
    });
    browser.open_in_new_tab("about:blank");
    browser.switch_to(&tab);
    browser.key("keyUp", "k");
    wait_until("it shoots again", || {
        tap(&browser, "k");
        attacks_of(&here, "north").len() > shots
    });
    let attacks = attacks_of(&here, "north");
    assert!(attacks.iter().all(|it| it.player == attacks[0].player));
}

#[test]
#[ignore = "needs Chromium and .ci/web"]
fn a_phone_plays_by_touch() {
    let here = Sandbox::new();
    let (_host, invite) = web_host(&here, "--scene dungeon");
    let browser = Browser::start();
    browser.use_screen(390, 720, true);
    browser.open(&link_to(&invite, "name=north"));
    wait_for_play(&browser);

    let middle_of = |selector: &str, id: u32, right: f64| {
        let place = browser.eval(&format!(
            "document.querySelector({selector:?}).getBoundingClientRect().toJSON()"
        ));
        let [x, y, width] = ["x", "y", "width"].map(|name| place[name].as_f64().unwrap());
        json!({ "id": id, "x": x + width / 2.0 + right, "y": y + width / 2.0 })
    };
    let touch = |kind, fingers: &[&Value]| {
        browser.devtools(
            "Input.dispatchTouchEvent",
            json!({ "type": kind, "touchPoints": fingers }),
        )
    };
    let swing = middle_of("[data-key=KeyJ]", 1, 0.0);
    touch("touchStart", &[&swing]);
    wait_until("it swings", || !attacks_of(&here, "north").is_empty());
    touch("touchStart", &[&swing, &middle_of("#stick", 2, 50.0)]);
    wait_until("it swings as it walks to the right", || {
        let attacks = attacks_of(&here, "north");
        attacks[attacks.len() - 1].decision.origin.x > attacks[0].decision.origin.x
    });
    browser.offer_screenshot("phone");
    touch("touchEnd", &[]);

    for (name, width, height) in [("upright", 390, 720), ("sideways", 844, 390)] {
        browser.use_screen(width, height, true);
        wait_until("the game and its controls are all in sight", || {
            browser.eval(
                "[...document.querySelectorAll('#screen, #menu, #stick, #buttons div')]
                 .map((it) => it.getBoundingClientRect())
                 .every((it) => it.width > 40 && it.left >= 0 && it.top >= 0
                     && it.right <= innerWidth + 1 && it.bottom <= innerHeight + 1)",
            ) == true
        });
        browser.offer_screenshot(&format!("phone-{name}"));
        browser.click("#menu");
        browser.wait_for("#about", "north");
        browser.offer_screenshot(&format!("phone-{name}-menu"));
        browser.click("#close");
    }
}

#[path = "../../web/examples/tag/rules.rs"]
mod example;

#[test]
#[ignore = "needs Chromium and .ci/web"]
fn two_pages_play_the_example_game() {
    let host = HostThread::builder(example::Tag).web(true).spawn().unwrap();
    let link = format!("{}#{}", built_page("tag"), host.web_invite().unwrap());
    let browser = Browser::start();
    for runners in ["Runners: 1", "Runners: 2"] {
        browser.open_in_new_tab(&link);
        browser.wait_for("#status", runners);
    }
    tap(&browser, " ");
    browser.wait_for("#status", "Your tags: 1.");
    browser.offer_screenshot("example");
    host.stop().unwrap();
    browser.wait_for("#status", "the match is over");
}
