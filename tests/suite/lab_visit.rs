//! A visitor to the lab's page, whether `backswing lab` serves that or it is `lab.html`.

use serde_json::Value;

use crate::browser::Browser;
use crate::process::wait_until;

/// WebDriver's codes for keys.
pub const TAB: &str = "\u{e004}";
pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
pub const END: &str = "\u{e010}";
pub const HOME: &str = "\u{e011}";
pub const LEFT: &str = "\u{e012}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";

pub const LESSONS: [&str; 8] = [
    "dodge",
    "swing",
    "buffer",
    "lost-packet",
    "duels",
    "door",
    "arrow",
    "narrow",
];

pub fn visit(url: &str) -> Browser {
    let browser = Browser::start();
    open(&browser, url);
    browser
}

pub fn open(browser: &Browser, url: &str) {
    browser.open_in_new_tab(url);
    wait_for_a_run(browser);
}

/// Waits until the page shows the answer to the last thing that it was asked.
#[track_caller]
pub fn wait_for_a_run(browser: &Browser) {
    wait_until("the page shows a run", || {
        browser.eval("(stage.ariaBusy !== 'true' && stage.checkVisibility()) || !problem.hidden")
            == true
    });
    assert_eq!(browser.text("#problem"), "");
}

#[track_caller]
pub fn choose(browser: &Browser, selector: &str) {
    browser.click(selector);
    wait_for_a_run(browser);
}

/// Presses a key on whatever has the focus.
pub fn strike(browser: &Browser, key: &str) {
    browser.key("keyDown", key);
    browser.key("keyUp", key);
}

pub fn pictures(browser: &Browser) -> Value {
    browser
        .eval("[...document.querySelectorAll('#panes canvas')].map((canvas) => canvas.toDataURL())")
}

pub fn address(browser: &Browser) -> String {
    browser.eval("location.href").as_str().unwrap().to_owned()
}
