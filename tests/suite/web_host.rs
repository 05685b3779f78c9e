//! The browsers' way in: the invite, the challenge, and the limits on strangers.

use std::time::Duration;

use backswing_guest::ConnectionError;
use backswing_host::{Happening, HostEvent};
use backswing_shared::internal::wire::web::{ANSWER_BYTES, CHALLENGE_BYTES, Control};
use backswing_shared::internal::wire::{PROTOCOL_VERSION, Week};
use backswing_shared::{Goodbye, Identity, WebInvite};
use backswing_web::WebError;
use backswing_web::internal::{MemoryLog, Socket, SocketEvent};

use crate::process::{BOTS, HOST, Sandbox};
use crate::samples::sample;
use crate::tag::Keys;
use crate::web_rig::{FakeSocket, WebVenue};

/// The one that the sample invite was made in.
const WEEK: Week = Week(2900);

fn weeks_on(weeks: i16) -> Duration {
    WEEK.plus(weeks).start()
}

fn identity() -> Identity {
    Identity::load_or_create(sample("identity.json")).unwrap()
}

fn venue() -> WebVenue {
    WebVenue::new(&identity(), weeks_on(0))
}

fn notices(venue: &mut WebVenue) -> Vec<Happening> {
    let events = std::iter::from_fn(|| venue.host.poll_event());
    let noticed = |event| match event {
        HostEvent::Noticed(notice) => Some(notice.what),
        _ => None,
    };
    events.filter_map(noticed).collect()
}

/// How a join with `invite` fails, in a browser whose calendar shows `date`.
fn failure(venue: &mut WebVenue, invite: &WebInvite, date: Duration) -> Option<WebError> {
    let socket = venue.socket(date);
    let page = venue.join(socket, invite);
    assert!(page.has_joined() != page.has_ended());
    page.ending.take()?.err()
}

/// A browser that has a session, and whose page has yet to write.
fn stranger(venue: &mut WebVenue) -> FakeSocket {
    let mut socket = venue.socket(weeks_on(0));
    socket.open("", &venue.invite().token().fingerprints);
    socket
}

/// All that has come on the stream, and whether the session has ended.
fn heard(socket: &mut FakeSocket) -> (Vec<u8>, bool) {
    let (mut stream, mut is_closed) = (Vec::new(), false);
    while let Some(event) = socket.poll_event() {
        match event {
            SocketEvent::Stream(bytes) => stream.extend(bytes),
            SocketEvent::Closed(_) => is_closed = true,
            SocketEvent::Opened => {}
            event => panic!("a stranger got {event:?}"),
        }
    }
    (stream, is_closed)
}

#[test]
fn a_page_joins_plays_and_leaves_and_another_hears_that_the_match_is_over() {
    let mut venue = venue();
    let invite = venue.invite();
    for _ in 0..2 {
        assert!(failure(&mut venue, &invite, weeks_on(0)).is_none());
    }
    let now = venue.now();
    let page = &mut venue.pages[0];
    page.log = Some(MemoryLog::default());
    page.hold(now, Keys { run: 1, tag: false });
    page.tap(now, Keys { run: 0, tag: true });
    venue.run_for(1.0);
    let now = venue.now();
    venue.pages[0].leave(now);
    venue.run_for(0.5);

    let page = &venue.pages[0];
    assert!(matches!(page.ending, Some(Ok(Goodbye::Left))));
    let summary = page.summary("none".to_owned());
    let figures = &summary.figures;
    assert!(figures.steps_made > 60 && figures.steps_applied == figures.steps_made);
    assert_eq!((figures.attacks, figures.seen_hits_counted), (1, 1));
    assert!(summary.down_bytes_per_s > 500.0 && !page.traffic().round_trip.is_zero());
    let files = page.log.as_ref().unwrap().files(&summary, true);
    assert_eq!(files[0].path, "guests/guest/attacks.jsonl");
    assert_eq!(files[0].text.lines().count(), 1);
    assert!(matches!(notices(&mut venue)[..], [_, _, Happening::Left]));

    let now = venue.now();
    venue.server.close(now, &mut venue.host, Goodbye::MatchOver);
    venue.run_for(0.5);
    assert!(matches!(
        venue.pages[1].ending,
        Some(Ok(Goodbye::MatchOver))
    ));
    assert!(venue.server.is_closed());
}

#[test]
fn a_page_counts_in_the_hosts_metrics() {
    let mut venue = venue();
    let invite = venue.invite();
    assert!(failure(&mut venue, &invite, weeks_on(0)).is_none());
    let (before, seen_before) = (venue.host.metrics(), venue.pages[0].traffic());
    assert_eq!((before.guests, before.joins), (1, 1));

    venue.run_for(10.0);
    let (after, seen) = (venue.host.metrics(), venue.pages[0].traffic());
    // The page's counts are QUIC's own for its connection, as of the last report.
    let sent = after.bytes_sent - before.bytes_sent;
    let received = after.bytes_received - before.bytes_received;
    assert!(sent > 5_000 && received > 5_000, "{after:?}");
    assert!(sent.abs_diff(seen.down_bytes - seen_before.down_bytes) < sent / 20);
    assert!(received.abs_diff(seen.up_bytes - seen_before.up_bytes) < received / 20);

    let now = venue.now();
    venue.pages[0].leave(now);
    venue.run_for(0.5);
    let left = venue.host.metrics();
    assert_eq!((left.guests, left.lost_connections), (0, 0));
}

#[test]
fn a_page_that_is_told_of_a_restart_joins_the_next_host() {
    let mut venue = venue();
    let invite = venue.invite();
    assert!(failure(&mut venue, &invite, weeks_on(0)).is_none());

    let now = venue.now();
    venue
        .server
        .close(now, &mut venue.host, Goodbye::Restarting);
    venue.run_for(0.2);
    assert!(venue.pages[0].traffic().reconnecting && !venue.pages[0].has_ended());

    let next = WebVenue::new(&identity(), weeks_on(0));
    (venue.host, venue.server) = (next.host, next.server);
    venue.run_for(3.0);
    assert!(!venue.pages[0].traffic().reconnecting && !venue.pages[0].has_ended());
    assert_eq!(venue.host.metrics().guests, 1);
}

#[test]
fn the_sample_invite_outlasts_a_restart_and_one_new_certificate_and_no_more() {
    let path = sample("../v2/web-invite.txt");
    let text = std::fs::read_to_string(path).unwrap();
    let mut venue = venue();
    assert_eq!(text.trim(), venue.invite().to_string());
    let invite: WebInvite = text.parse().unwrap();
    let turn_to = |venue: &WebVenue, date| venue.server.web_identity().unwrap().set_date(date);

    assert!(failure(&mut venue, &invite, weeks_on(0)).is_none());
    let last_second = weeks_on(2) - Duration::from_secs(1);
    turn_to(&venue, last_second).unwrap();
    assert!(failure(&mut venue, &invite, last_second).is_none());
    let mut restarted = WebVenue::new(&identity(), weeks_on(1));
    assert!(failure(&mut restarted, &invite, weeks_on(1)).is_none());

    turn_to(&venue, weeks_on(2)).unwrap();
    let mut on = |date| failure(&mut venue, &invite, date);
    assert!(matches!(on(weeks_on(2)), Some(WebError::Expired)));
    assert!(matches!(on(weeks_on(-1)), Some(WebError::WrongDate)));
    assert!(matches!(
        on(weeks_on(1)),
        Some(WebError::NobodyListening { .. })
    ));

    // It is the host that refuses, whatever a page checks.
    let socket = venue.socket(weeks_on(1));
    socket.0.borrow_mut().trusts_anyone = true;
    assert!(matches!(
        venue.join(socket, &invite).ending,
        Some(Err(WebError::Connection(ConnectionError::Refused(
            Goodbye::WrongSecret
        ))))
    ));
    // Those who had joined play on, and a new invite works.
    assert!(!venue.pages[0].has_ended() && !venue.pages[0].traffic().reconnecting);
    let fresh = venue.invite();
    assert!(failure(&mut venue, &fresh, weeks_on(2)).is_none());
}

#[test]
fn an_answer_is_good_only_for_its_own_nonce_certificates_and_secret() {
    let mut venue = venue();
    let invite = venue.invite();
    let (mut other_certificate, mut other_secret) =
        (invite.token().clone(), invite.token().clone());
    other_certificate.fingerprints[1][0] ^= 1;
    other_secret.secret[0] ^= 1;
    for token in [other_certificate, other_secret] {
        let changed = WebInvite::new(invite.address().clone(), token);
        let error = failure(&mut venue, &changed, weeks_on(0)).unwrap();
        assert!(error.to_string().contains("secret"), "{error}");
    }

    let honest = venue.socket(weeks_on(0));
    assert!(venue.join(honest.clone(), &invite).has_joined());
    let mut replayer = stranger(&mut venue);
    venue.run_for(0.1);
    replayer.write(&honest.0.borrow().written[..2 + ANSWER_BYTES]);
    venue.run_for(3.0);
    let (stream, is_closed) = heard(&mut replayer);
    let goodbye = Control::Goodbye(Goodbye::WrongSecret.code()).encode();
    assert!(is_closed && stream[CHALLENGE_BYTES + 1..] == goodbye);
    assert_eq!(venue.host.world().players().count(), 1);
}

#[test]
fn a_page_of_another_version_is_told_the_hosts() {
    let mut venue = venue();
    let mut page = stranger(&mut venue);
    venue.run_for(0.1);
    page.write(&(PROTOCOL_VERSION + 1).to_be_bytes());
    venue.run_for(0.1);
    assert!(
        heard(&mut page)
            .0
            .starts_with(&PROTOCOL_VERSION.to_be_bytes())
    );
    let refusal = &notices(&mut venue)[0];
    assert!(
        matches!(refusal, Happening::Refused { cause, .. } if cause.contains("another version"))
    );
}

#[test]
fn only_512_browsers_may_wait_unproved_and_each_only_for_ten_seconds() {
    let mut venue = venue();
    let mut strangers: Vec<_> = (0..520).map(|_| stranger(&mut venue)).collect();
    // Some have to ask several times, since answers to strangers are limited too.
    venue.run_for(5.0);
    strangers.retain_mut(|socket| matches!(socket.poll_event(), Some(SocketEvent::Opened)));
    assert_eq!(strangers.len(), 512);

    strangers[0].write(&PROTOCOL_VERSION.to_be_bytes());
    venue.run_for(11.0);
    assert!(strangers.iter_mut().all(|socket| heard(socket).1));
    let invite = venue.invite();
    assert!(failure(&mut venue, &invite, weeks_on(0)).is_none());
}

#[test]
fn the_host_prints_and_writes_the_browsers_invite_and_still_admits_native_guests() {
    let here = Sandbox::new();
    let host = here.host("--web-invite-file web.txt --public-address example.org:9");
    let invite: WebInvite = here.read("web.txt").parse().unwrap();
    assert_eq!(invite.address().to_string(), "example.org:9");
    let said = host.stdout();
    let expires = jiff::Timestamp::try_from(invite.expires()).unwrap();
    let until = format!("until {}", expires.strftime("%Y-%m-%d %H:%M UTC"));
    for wanted in [&invite.to_string(), &until, "--turn doesn't serve them"] {
        assert!(said.contains(wanted), "{said}");
    }
    let native = said
        .split_whitespace()
        .find(|word| word.starts_with("backswing://127."));
    here.run(
        BOTS,
        &format!("{} --bot idle --duration 0.2s", native.unwrap()),
    )
    .ok();

    let notes = format!("Send this to Sam: {invite}");
    here.write("notes.txt", &notes);
    here.run(HOST, "--listen 127.0.0.1:0 --web-invite-file notes.txt")
        .fails(1, "is left alone");
    assert_eq!(here.read("notes.txt"), notes);
    here.run(
        HOST,
        "--listen 127.0.0.1:0 --web-invite-file same --invite-file same",
    )
    .fails(2, "a file each");
}
