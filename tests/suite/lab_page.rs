//! The lab's page in headless Chromium, used with real key presses and pointers.

use serde_json::{Value, json};

use crate::lab_rig::{Browser, HOSTILE_NAME, Lab, save_a_match};
use crate::lab_visit::{
    DOWN, END, ENTER, HOME, LEFT, RIGHT, address, choose, pictures, strike, visit, wait_for_a_run,
};
use crate::process::{Sandbox, wait_until};

const HOST_CALL: &str = "figure.host .call";

/// Every pane's pixels at the last moment in the findings.
fn last_pictures(browser: &Browser) -> Value {
    browser.click(".moments li:last-child button");
    pictures(browser)
}

/// Saves the replay, stops the lab, cuts the browser off, and opens the file.
fn reopen_offline(browser: &Browser, lab: Lab) {
    browser.click("#save");
    let file = browser.sandbox.path("backswing-replay.html");
    wait_until("the file is saved", || {
        browser
            .sandbox
            .read("backswing-replay.html")
            .trim_end()
            .ends_with("</html>")
    });
    drop(lab);
    let offline = json!({ "offline": true, "latency": 0, "throughput": 0 });
    browser.command(
        "chromium/network_conditions",
        json!({ "network_conditions": offline }),
    );
    browser.open_in_new_tab(&format!("file://{}", file.display()));
    wait_until("the file shows a run", || {
        !browser.text("#headlines").is_empty()
    });
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_dodge_is_recorded_by_key_and_by_touch_and_its_link_gives_it_again() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    // In slow motion, even a slow machine has the key down in time.
    browser.click("#speed [value='0.5']");
    browser.press("#record", ENTER);
    browser.key("keyDown", DOWN);
    wait_until("the moves are in the link", || {
        !address(&browser).contains("moves=104s13d")
    });
    browser.key("keyUp", DOWN);
    assert!(
        address(&browser).contains("d&sum="),
        "{}",
        address(&browser)
    );
    browser.wait_for("#headlines", "the dodge counts");

    browser.click("#record");
    browser.hold("touch", "#go-up", 0);
    wait_until("the moves go up", || address(&browser).contains("u&sum="));
    browser.let_go();

    browser.click("#preset-everything");
    wait_until("the link has changed", || {
        address(&browser).contains("link=everything")
    });
    let (link, pictures, findings) = (
        address(&browser),
        last_pictures(&browser),
        browser.text("#findings"),
    );
    browser.open_in_new_tab(&link);
    browser.wait_for("#findings", &findings);
    assert!(last_pictures(&browser) == pictures);

    browser.open_in_new_tab(&link[..link.len() - 20]);
    browser.wait_for("#problem", "This link is damaged");
    browser.click("#tab-swing");
    browser.wait_for("#headlines", "Your hit counts");
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn scrubbing_moves_every_pane_and_the_line_compares_two_runs() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    browser.press("#scrubber", &format!("{HOME}{}", RIGHT.repeat(116)));
    assert_eq!(
        [browser.text("#clock"), browser.text(HOST_CALL)],
        ["1.93 s", ""]
    );
    let before = pictures(&browser);
    browser.press("#play", RIGHT);
    assert_eq!(
        [browser.text("#clock"), browser.text(HOST_CALL)],
        ["1.95 s", "hit"]
    );
    let after = pictures(&browser);
    assert!((0..3).all(|pane| before[pane] != after[pane]));
    browser.press("#play", LEFT);
    assert!(pictures(&browser) == before);

    browser.click("#set-compare [value=clean]");
    browser.wait_for("#headlines", "link: clean");
    let both = pictures(&browser);
    assert!((0..3).all(|pane| both[2 * pane] != both[2 * pane + 1]));

    browser.click("#overlay");
    let run_in_the_middle =
        "((box) => document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))
        (panes.firstChild.getBoundingClientRect()).parentNode.className";
    browser.press("#wipe", END);
    assert_eq!(browser.eval(run_in_the_middle), "picture side-0");
    browser.press("#wipe", HOME);
    assert_eq!(browser.eval(run_in_the_middle), "picture side-1");
    browser.press("#wipe", &RIGHT.repeat(5));
    assert_eq!(browser.eval(run_in_the_middle), "picture side-1");
    let width = browser
        .eval("panes.firstChild.clientWidth")
        .as_i64()
        .unwrap();
    browser.hold("mouse", ".handle", width as i32 * 2 / 3);
    browser.let_go();
    assert!(browser.eval("Number(wipe.value)").as_f64().unwrap() > 60.0);
    assert_eq!(browser.eval(run_in_the_middle), "picture side-0");

    browser.click("#set-compare [value=tuning]");
    browser.wait_for("#headlines", "tuning: sharp");
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_saved_lesson_opens_with_no_server_and_no_network() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    let findings = browser.text("#findings");
    reopen_offline(&browser, lab);
    assert_eq!(browser.text("#findings"), findings);
    browser.press("#scrubber", HOME);
    let first = pictures(&browser);
    assert!(last_pictures(&browser) != first);
    assert_eq!(browser.text(HOST_CALL), "hit");
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_guest_named_script_stays_text_in_the_page_and_in_a_saved_file() {
    let sandbox = Sandbox::new();
    save_a_match(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run");
    let browser = visit(&lab.url);
    browser.click("#attacks li:nth-child(3) button");
    browser.wait_for("#findings", "sees the");
    let check = |scripts: usize| {
        assert_eq!(
            browser.text("figure:nth-child(1) figcaption"),
            "<script>'s screen"
        );
        assert_eq!(
            browser.text("figure:nth-child(2) figcaption"),
            format!("{HOSTILE_NAME}'s screen")
        );
        assert_eq!(
            browser.eval("[document.scripts.length, Boolean(window.harm)]"),
            json!([scripts, false])
        );
    };
    check(1);
    reopen_offline(&browser, lab);
    // The import map, the replay and the code.
    check(3);
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn every_lesson_fits_a_phone() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    let phone = json!({ "width": 360, "height": 740, "deviceScaleFactor": 2, "mobile": true });
    browser.command(
        "goog/cdp/execute",
        json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": phone }),
    );
    let tabs = browser.eval("[...lessons.children].map((tab) => tab.id)");
    for tab in tabs
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .filter_map(Value::as_str)
    {
        browser.press(&format!("#{tab}"), ENTER);
        wait_until(tab, || {
            browser.eval("lessons.querySelector('[aria-current=true]').id") == tab
        });
        assert_eq!(
            browser.eval("document.documentElement.scrollWidth"),
            360,
            "{tab}"
        );
        assert_eq!(browser.eval("problem.hidden"), true, "{tab}");
    }
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_recorded_dodge_outlasts_space_and_a_visit_to_another_lesson() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    browser.click("#speed [value='0.5']");
    browser.press("#record", ENTER);
    browser.key("keyDown", DOWN);
    // In slow motion, the replay that follows is still playing when Space is pressed.
    browser.eval("speed.value = 0.1");
    wait_until("the moves are in the link", || {
        !address(&browser).contains("moves=104s13d")
    });
    browser.key("keyUp", DOWN);
    let own = address(&browser);

    assert_eq!(browser.text("#play"), "Pause");
    strike(&browser, " ");
    assert_eq!(
        browser.eval("[play.textContent, recorder.hidden]"),
        json!(["Play", true])
    );

    // A recording that is under way is given up with its lesson.
    browser.click("#record");
    choose(&browser, "#tab-duels");
    assert_eq!(browser.eval("recorder.hidden"), true);
    assert!(address(&browser).contains("lesson=duels"));
    choose(&browser, "#tab-dodge");
    assert_eq!(address(&browser), own);
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_frame_on_and_a_frame_back_from_any_finding_give_the_same_picture() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    choose(&browser, "#preset-jittery");
    let shown = || {
        json!([
            browser.text("#clock"),
            browser.text("#panes"),
            pictures(&browser)
        ])
    };
    for line in 1..=6 {
        browser.click(&format!(".moments li:nth-child({line}) button"));
        let before = shown();
        browser.click("#forward");
        assert!(shown() != before);
        browser.click("#back");
        assert!(shown() == before, "line {line}");
    }
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_slider_keeps_the_rest_of_a_typed_link() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    browser.click("summary");
    browser.press("#set-link", &format!("{END},loss=5%,burst=120ms{ENTER}"));
    wait_for_a_run(&browser);
    browser.press("#set-round_trip", RIGHT);
    wait_for_a_run(&browser);
    assert_eq!(
        browser.eval("document.getElementById('set-link').value"),
        "delay=155ms,loss=5%,burst=120ms"
    );
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_link_that_a_friend_cannot_open_says_so_and_can_be_made_into_one_that_they_can() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    browser.click("#copy");
    browser.wait_for("#sharing", "won't open for a friend");
    browser.wait_for("#sharing", "Save as one file");

    browser.press("#public-copy", "http://192.168.1.7/lab.html");
    browser.wait_for("#sharing", "won't open for a friend");
    browser.eval("document.getElementById('public-copy').value = ''");
    // It is only written down. Nothing is asked of it.
    browser.press("#public-copy", "https://example.org/lab.html");
    browser.wait_for("#sharing", "opens for anyone");
    assert_eq!(
        browser.eval("document.getElementById('link-text').value"),
        address(&browser).replace(&lab.url, "https://example.org/lab.html")
    );
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_match_stops_at_its_end_and_a_reload_keeps_the_chosen_attack() {
    let sandbox = Sandbox::new();
    save_a_match(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run");
    let browser = visit(&lab.url);
    wait_until("the match has played to its end", || {
        address(&browser).contains("from=5") && browser.text("#play") == "Play"
    });
    let clock: f64 = browser
        .text("#clock")
        .trim_end_matches(" s")
        .parse()
        .unwrap();
    assert!((5.5..7.5).contains(&clock), "{clock}");

    choose(&browser, "#guest [value='1']");
    choose(&browser, "#attacks li:nth-child(3) button");
    let chosen = || ["#findings", "#attacks [aria-current=true]"].map(|part| browser.text(part));
    let before = chosen();
    browser.command("refresh", json!({}));
    wait_for_a_run(&browser);
    assert_eq!(chosen(), before);
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver"]
fn a_comparison_that_shows_no_difference_says_so() {
    let lab = Lab::start(Sandbox::new(), "");
    let browser = visit(&lab.url);
    choose(&browser, "#tab-duels");
    choose(&browser, "#set-compare [value=no-rewind]");
    assert_eq!(browser.eval("remark.hidden"), true);
    // In this duel P2 stands still until the shot, so a rewind changes nothing.
    choose(&browser, "#set-duel [value='1']");
    browser.wait_for("#remark", "no difference");
    choose(&browser, "#set-max-rewind [value='0ms']");
    browser.wait_for("#remark", "same settings");
}
