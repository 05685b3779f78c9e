//! The lab in a web worker: what `page/worker.js` calls, and the folder that it lends.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use backswing_shared::internal::logs::{Files, Source};
use wasm_bindgen::prelude::*;

use crate::{OpenedRun, Request, manual, manual_files, page};

/// Each read is a trip to another of the browser's processes, so they are few and large.
const READ_BYTES: usize = 256 << 10;

#[wasm_bindgen]
extern "C" {
    /// Reads from one of the files that the worker has been lent, and gives how many bytes came.
    #[wasm_bindgen(js_name = readFile, catch)]
    fn read_file(number: u32, offset: f64, into: &mut [u8]) -> Result<usize, JsValue>;

    /// Gives the worker the words of a panic, which it would otherwise see only as a trap.
    #[wasm_bindgen(js_name = notePanic)]
    fn note_panic(message: &str);
}

/// Answers the same requests as the server of `backswing lab`, in the same JSON.
#[wasm_bindgen]
struct Lab {
    opened: Option<OpenedRun>,
}

#[wasm_bindgen]
impl Lab {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        std::panic::set_hook(Box::new(|panic| note_panic(&panic.to_string())));
        Self { opened: None }
    }

    pub fn sheet(&self) -> Vec<u8> {
        page::sheet_png().to_vec()
    }

    pub fn manual(&self) -> String {
        manual::standalone(&manual_files!("../../../docs"))
    }

    /// One run of a comparison, since another worker makes the other meanwhile. It may be `null`.
    pub fn half(&self, request: &str, is_rival: bool) -> Result<String, String> {
        in_words(|| {
            let request: Request = serde_json::from_str(request)?;
            let half = request.half(self.opened.as_ref(), is_rival)?;
            Ok(serde_json::to_string(&half)?)
        })
    }

    pub fn save(&self, request: &str) -> Result<String, String> {
        in_words(|| {
            let request: Request = serde_json::from_str(request)?;
            Ok(page::standalone(&request.replay(self.opened.as_ref())?)?)
        })
    }

    /// Opens the folder `root`. `listing` has each file's path, number and size.
    pub fn open(&mut self, root: &str, listing: &str) -> Result<String, String> {
        in_words(|| {
            let files = LentFiles(serde_json::from_str(listing)?);
            let opened = OpenedRun::read(Box::new(files), Path::new(root))?;
            let opened = self.opened.insert(opened);
            Ok(serde_json::to_string(&opened.contents())?)
        })
    }
}

fn in_words(answer: impl FnOnce() -> anyhow::Result<String>) -> Result<String, String> {
    answer().map_err(|error| format!("{error:#}"))
}

/// The number and the size of each file. Their bytes stay with the browser, since they may be
/// gigabytes.
struct LentFiles(BTreeMap<PathBuf, (u32, u64)>);

impl Files for LentFiles {
    fn open(&self, path: &Path) -> io::Result<Box<dyn Source>> {
        let &(number, size) = self.0.get(path).ok_or(io::ErrorKind::NotFound)?;
        let file = LentFile {
            number,
            size,
            offset: 0,
        };
        Ok(Box::new(BufReader::with_capacity(READ_BYTES, file)))
    }

    fn has(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    fn names_in(&self, folder: &Path) -> Vec<String> {
        let name_of = |path: &PathBuf| {
            let first = path.strip_prefix(folder).ok()?.iter().next()?;
            Some(first.to_string_lossy().into_owned())
        };
        let names: BTreeSet<String> = self.0.keys().filter_map(name_of).collect();
        names.into_iter().collect()
    }
}

struct LentFile {
    number: u32,
    size: u64,
    offset: u64,
}

impl Read for LentFile {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.offset >= self.size {
            return Ok(0);
        }
        let length = read_file(self.number, self.offset as f64, into).map_err(|_| {
            io::Error::other("it has changed or gone since it was chosen; open the folder again")
        })?;
        self.offset += length as u64;
        Ok(length)
    }
}

impl Seek for LentFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let offset = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::Current(by) => self.offset.checked_add_signed(by),
            SeekFrom::End(by) => self.size.checked_add_signed(by),
        };
        self.offset = offset.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.offset)
    }
}

/// A worker has one thread, so it does two jobs in turn.
pub(crate) fn both<T>(first: impl FnOnce() -> T, second: impl FnOnce() -> T) -> [T; 2] {
    [first(), second()]
}
