//! The page's files, which are in the executable, and a copy of the page that needs no server.

use std::sync::LazyLock;

use backswing_arena::draw::sheet;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::replay::Replay;

/// The page itself.
pub const INDEX: &str = include_str!("../page/index.html");
pub(crate) const STYLE: &str = include_str!("../page/style.css");

macro_rules! scripts {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../page/", $name)))),*] };
}

const SCRIPTS: &[(&str, &str)] = scripts![
    "address.js",
    "dom.js",
    "engine.js",
    "findings.js",
    "folder.js",
    "layout.js",
    "lessons.js",
    "main.js",
    "match.js",
    "painter.js",
    "panes.js",
    "recorder.js",
    "settings.js",
    "share.js",
    "sketch.js",
    "timeline.js",
    "transport.js",
];

/// What [`INDEX`] loads, and a saved page holds in their place.
const STYLE_TAG: &str = r#"<link rel="stylesheet" href="style.css">"#;
const SCRIPT_TAG: &str = r#"<script type="module" src="main.js"></script>"#;
const SHEET_TAG: &str = r#"<img id="sheet""#;

/// A saved page can make no request at all.
const SAVED_POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; \
    style-src 'unsafe-inline'; img-src data:";

static SHEET: LazyLock<Vec<u8>> =
    LazyLock::new(|| encode_sheet().expect("the sprite sheet has pixels"));

/// The media type and the bytes of one of the page's files.
pub fn asset(name: &str) -> Option<(&'static str, &'static [u8])> {
    match name {
        "style.css" => Some(("text/css; charset=utf-8", STYLE.as_bytes())),
        "sheet.png" => Some(("image/png", sheet_png())),
        _ => {
            let (_, code) = SCRIPTS.iter().find(|(script, _)| *script == name)?;
            Some(("text/javascript; charset=utf-8", code.as_bytes()))
        }
    }
}

/// The game's sprites.
pub fn sheet_png() -> &'static [u8] {
    &SHEET
}

/// The whole page and one replay, as one HTML file.
pub fn standalone(replay: &Replay) -> serde_json::Result<String> {
    // A module in a `data:` URL has no folder to be relative to, so an import map names them all.
    let module = |&(name, code): &(&str, &str)| {
        let code = code.replace("from \"./", "from \"lab/");
        (
            format!("lab/{name}"),
            json!(data_url("text/javascript", code.as_bytes())),
        )
    };
    let imports =
        json!({ "imports": SCRIPTS.iter().map(module).collect::<serde_json::Map<_, _>>() });
    // With no `<` left in it, no name in the replay can end the element that holds it.
    let replay = serde_json::to_string(replay)?.replace('<', "\\u003c");

    let policy = format!(r#"<meta http-equiv="Content-Security-Policy" content="{SAVED_POLICY}">"#);
    let scripts = format!(
        r#"<script type="importmap">{imports}</script>
<script type="application/json" id="saved-replay">{replay}</script>
<script type="module">import "lab/main.js";</script>"#
    );
    let sheet = format!(
        r#"{SHEET_TAG} src="{}""#,
        data_url("image/png", sheet_png())
    );
    Ok(INDEX
        .replace(SHEET_TAG, &sheet)
        .replace(STYLE_TAG, &format!("{policy}\n<style>{STYLE}</style>"))
        .replace(SCRIPT_TAG, &scripts))
}

pub(crate) fn data_url(media_type: &str, bytes: &[u8]) -> String {
    format!("data:{media_type};base64,{}", BASE64_STANDARD.encode(bytes))
}

fn encode_sheet() -> Result<Vec<u8>, png::EncodingError> {
    let (bitmap, mut file) = (sheet().bitmap(), Vec::new());
    let pixels: Vec<u8> = bitmap
        .pixels()
        .iter()
        .flat_map(|color| color.rgba())
        .collect();
    let mut encoder = png::Encoder::new(&mut file, bitmap.area().w as u32, bitmap.area().h as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    Ok(file)
}
