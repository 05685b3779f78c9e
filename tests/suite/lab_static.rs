//! `lab.html` in headless Chromium, with no server behind it.

use std::path::Path;

use serde_json::{Value, json};

use crate::browser::{Browser, STRANGE_NAME, built_page};
use crate::lab::VERSION_1_LINK;
use crate::lab_opened::save_a_game_of_tag;
use crate::lab_rig::{Lab, headline};
use crate::lab_visit::{
    DOWN, END, ENTER, ESCAPE, LESSONS, RIGHT, TAB, address, choose, open, pictures, strike, visit,
    wait_for_a_run,
};
use crate::process::{Sandbox, wait_until};
use crate::samples::sample;
use crate::web_page::serve_page;

/// All that the page says of a run, and what it draws at the end.
fn account(browser: &Browser) -> Value {
    browser.press("#scrubber", END);
    let words = ["#headlines", "#findings", "#panes", "#timelines"].map(|part| browser.text(part));
    json!([words, pictures(browser)])
}

fn drop_folder(browser: &Browser, folder: &Path) {
    for kind in ["dragEnter", "dragOver", "drop"] {
        let data = json!({ "items": [], "files": [folder], "dragOperationsMask": 1 });
        let event = json!({ "type": kind, "x": 300, "y": 300, "data": data });
        browser.devtools("Input.dispatchDragEvent", event);
    }
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn one_link_gives_the_same_verdicts_findings_and_pictures_from_a_file_and_from_the_server() {
    let lab = Lab::start(Sandbox::new(), "");
    let link_of = |changes: String| {
        lab.lesson(&changes)["setup"]["link"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    // This link gives chance, and the size of each packet, every way to show.
    let rough = "link=everything,burst=60ms,rate=200kbit seed=5";
    let mut links = vec![VERSION_1_LINK.to_owned()];
    for lesson in LESSONS {
        links.push(link_of(format!("lesson={lesson}")));
        links.push(link_of(format!("lesson={lesson} {rough}")));
    }

    let browser = Browser::start();
    let accounts = [built_page("lab"), lab.url.clone()].map(|page| {
        open(&browser, &page);
        let follow = |link: &String| {
            let followed = format!(
                "new Promise((done) => {{ onhashchange = () => done();
                    location.hash = '{link}'; }})"
            );
            if !address(&browser).ends_with(link) {
                browser.eval(&followed);
            }
            wait_for_a_run(&browser);
            account(&browser)
        };
        links.iter().map(follow).collect::<Vec<_>>()
    });
    for ((link, from_file), served) in links.iter().zip(&accounts[0]).zip(&accounts[1]) {
        assert_eq!(from_file[0], served[0], "{link}");
        assert!(from_file[1] == served[1], "the pictures differ: {link}");
    }
    assert_ne!(accounts[0][1][0], accounts[0][2][0]);
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn a_link_copied_on_a_static_host_opens_in_a_friends_browser() {
    let (port, requests) = serve_page("lab");
    let page = format!("http://{STRANGE_NAME}:{port}/lab.html");
    let yours = visit(&page);
    choose(&yours, "#tab-swing");
    choose(&yours, "#preset-jittery");
    // Over plain http there is no clipboard, so the page offers the link as text.
    yours.click("#copy");
    yours.wait_for("#link-reach", "opens for anyone");
    let link = yours.eval("document.getElementById('link-text').value");
    strike(&yours, ESCAPE);

    let friends = visit(link.as_str().unwrap());
    assert!(address(&friends).contains("link=jittery"));
    assert!(account(&friends) == account(&yours));
    assert_eq!(*requests.lock().unwrap(), ["GET /lab.html HTTP/1.1"; 2]);
}

#[test]
#[ignore = "needs Debian's firefox-esr, and .ci/web"]
fn firefox_gives_a_released_link_the_servers_findings() {
    let lab = Lab::start(Sandbox::new(), "");
    let served = lab.post("replay", json!({ "lesson": { "link": VERSION_1_LINK } }));
    let served: Value = serde_json::from_str(&served.unwrap()).unwrap();
    let browser = Browser::firefox();
    browser.open(&format!("{}#{VERSION_1_LINK}", built_page("lab")));
    wait_for_a_run(&browser);
    for run in [0, 1] {
        assert!(browser.text("#headlines").contains(headline(&served, run)));
    }
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn all_three_panes_are_in_sight_on_every_lesson_on_a_laptop_and_on_a_phone() {
    let browser = visit(&built_page("lab"));
    let check = |what: &str| {
        for (width, height) in [(1366, 650), (1280, 800), (390, 720)] {
            browser.use_screen(width, height, width < 600);
            let boxes = browser.eval(
                "(scrollTo(0, 0), [...document.querySelectorAll('#panes figure, #transport')]
                    .map((part) => part.getBoundingClientRect())
                    .map((box) => [box.left, box.top, box.right, box.bottom]))",
            );
            let boxes: Vec<[f64; 4]> = serde_json::from_value(boxes).unwrap();
            assert_eq!(boxes.len(), 4, "{what}");
            for (index, [left, top, right, bottom]) in boxes.into_iter().enumerate() {
                let is_in_sight = left >= 0.0
                    && top >= 0.0
                    && right <= width.into()
                    && bottom <= f64::from(height) + 0.5;
                let is_large_enough = index == 3 || (right - left >= 170.0 && bottom - top >= 80.0);
                assert!(
                    is_in_sight && is_large_enough,
                    "{what} at {width}: {left} {top} {right} {bottom}"
                );
            }
        }
    };
    for lesson in LESSONS {
        choose(&browser, &format!("#tab-{lesson}"));
        check(lesson);
        let suggestions = browser
            .eval("suggestions.children.length")
            .as_u64()
            .unwrap();
        // The last one only starts again.
        for place in 1..suggestions {
            choose(&browser, &format!("#suggestions :nth-child({place})"));
            check(&format!("{lesson}, suggestion {place}"));
        }
    }
    choose(&browser, "#tab-dodge");
    choose(&browser, "#suggestions :last-child");
    choose(&browser, "#set-compare [value=no-rewind]");
    check("two dodges");
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn the_whole_page_works_by_keyboard_alone() {
    let browser = visit(&built_page("lab"));
    let tab_to = |selector: &str| {
        let has_focus = format!("document.activeElement.matches({selector:?})");
        let mut presses = 0..200;
        while browser.eval(&has_focus) != true {
            assert!(presses.next().is_some(), "Tab never reaches {selector}");
            strike(&browser, TAB);
        }
    };
    let work = |selector: &str, key: &str| {
        tab_to(selector);
        strike(&browser, key);
    };
    let change = |selector: &str, key: &str, result: &str| {
        work(selector, key);
        wait_until(result, || address(&browser).contains(result));
        wait_for_a_run(&browser);
    };

    change("#suggestions button", ENTER, "dodge-rule=seen");
    change("#set-round_trip", RIGHT, "delay%3D155ms");
    change("#set-compare", DOWN, "compare=clean");
    work("summary", ENTER);
    change("#set-tuning", DOWN, "tuning=sharp");
    work(".moments button", ENTER);
    assert_eq!(browser.text("#clock"), "0.65 s");
    work("#overlay", " ");
    work("#wipe", RIGHT);
    assert_eq!(browser.eval("wipe.value"), "51");

    // With every part of the page open, one round of Tab comes to every control in sight.
    browser.eval("window.reached = new Set()");
    browser.eval("addEventListener('focusin', (event) => reached.add(event.target))");
    strike(&browser, TAB);
    tab_to("#wipe");
    let missed = "[...document.querySelectorAll('a, button, input, select, summary')]
        .filter((control) => control.checkVisibility() && !reached.has(control))
        .map((control) => control.outerHTML)";
    assert_eq!(browser.eval(missed), json!([]));

    work("#copy", ENTER);
    browser.wait_for("#link-reach", "won't open for a friend");
    strike(&browser, ESCAPE);
    work("#record", ENTER);
    assert_eq!(browser.eval("recorder.hidden"), false);
    strike(&browser, ESCAPE);
    wait_until("the recorder closes", || {
        browser.eval("recorder.hidden") == true
    });
    change("#tab-door", ENTER, "lesson=door");
    work("#tab-match", ENTER);
    tab_to("#choose-folder");
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn a_dropped_folder_of_the_release_opens_in_the_games_art_and_again_after_a_reload() {
    let browser = visit(&built_page("lab"));
    drop_folder(&browser, &sample("run"));
    browser.wait_for("#attacks", "hit");
    choose(&browser, "#attacks li:last-child button");
    browser.wait_for("#headlines", "On the host: hit");
    let dropped = account(&browser);
    assert_eq!(browser.eval("key.hidden"), true);
    // The plain shapes are on a flat ground. The game's floor is not.
    let commonest = "((canvas) => {
        const image = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
        const pixels = new Uint32Array(image.data.buffer);
        const alike = Map.groupBy(pixels, (pixel) => pixel).values();
        return Math.max(...alike.map((all) => all.length)) / pixels.length;
    })(panes.querySelector('canvas'))";
    assert!(browser.eval(commonest).as_f64().unwrap() < 0.7);

    // This time by the dialog. The address has kept the attack.
    browser.command("refresh", json!({}));
    browser.wait_for("#welcome:not([hidden])", "Drop a run's folder");
    browser.press("#folder", sample("run").to_str().unwrap());
    browser.wait_for("#headlines", "On the host: hit");
    assert!(account(&browser) == dropped);
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn another_games_folder_is_explained_as_the_server_does_and_a_wrong_one_is_refused() {
    let sandbox = Sandbox::new();
    save_a_game_of_tag(&sandbox.path("run"));
    let lab = Lab::start(sandbox, "--open run");
    let disputed = |browser: &Browser| {
        browser.wait_for("#guest", "tagger");
        choose(browser, "#guest [value='1']");
        choose(browser, "#attacks .disputed");
        browser.wait_for("#headlines", "150 ms cap");
        browser.wait_for("#key", "entity");
        account(browser)
    };
    let browser = visit(&lab.url);
    let served = disputed(&browser);

    open(&browser, &built_page("lab"));
    drop_folder(&browser, &lab.sandbox.path("run/hits.jsonl"));
    browser.wait_for("#problem", "Drop one whole folder");
    drop_folder(&browser, &lab.sandbox.path("run/guests"));
    browser.wait_for("#problem", "is not a run's folder");
    drop_folder(&browser, &lab.sandbox.path("run"));
    assert!(disputed(&browser) == served);
}

#[test]
#[ignore = "needs Debian's chromium and chromium-driver, and .ci/web"]
fn the_file_asks_for_nothing_else_and_holds_the_manual() {
    let browser = visit(&built_page("lab"));
    choose(&browser, "#tab-narrow");
    let asked = "performance.getEntriesByType('resource').map(({ name }) => name)
        .filter((name) => !/^(data|blob):/.test(name))";
    assert_eq!(browser.eval(asked), json!([]));

    browser.click("#save");
    wait_until("the replay is saved", || {
        let saved = browser.sandbox.read("backswing-replay.html");
        saved.trim_end().ends_with("</html>") && saved.contains("without rate control")
    });

    browser.eval("technique.removeAttribute('target')");
    browser.click("#technique");
    browser.wait_for("h2:target", "Rate control");
}
