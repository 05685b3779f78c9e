//! `backswing film`, which needs no display.

use std::fs::File;
use std::process::Command;

use crate::process::*;

#[test]
fn a_film_shows_two_screens_that_move_and_a_wrong_call_is_refused() {
    let here = Sandbox::new();
    here.run(BACKSWING, "film fight.gif --duration 300ms").ok();
    let film = gif::Decoder::new(File::open(here.path("fight.gif")).unwrap()).unwrap();
    assert_eq!(film.width(), 2 * 640);
    let pictures: Vec<_> = film.into_iter().map(Result::unwrap).collect();
    assert_eq!(pictures.len(), 6);
    assert!(pictures[1..].iter().any(|picture| {
        picture
            .buffer
            .iter()
            .any(|&index| Some(index) != picture.transparent)
    }));

    here.run(BACKSWING, "film fight.gif --duration 2h")
        .fails(2, "at most 60s");
    here.run(BACKSWING, "film nowhere/fight.gif --duration 50ms")
        .fails(1, "no folder");
}

#[test]
fn a_film_replaces_no_file() {
    let here = Sandbox::new();
    here.write("holiday.gif", "GIF89a, and precious");
    here.run(BACKSWING, "film holiday.gif --duration 50ms")
        .fails(1, "left alone");
    assert_eq!(here.read("holiday.gif"), "GIF89a, and precious");
}

#[test]
fn a_film_is_made_though_nobody_reads_the_output() {
    let here = Sandbox::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut film = Command::new(BACKSWING);
    film.args(["film", "--scene", "waves", "--duration", "50ms"])
        .arg(here.path("fight.gif"))
        .stdout(writer);
    assert!(film.status().unwrap().success() && here.path("fight.gif").exists());
}
