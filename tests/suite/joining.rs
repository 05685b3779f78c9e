//! Getting in, staying in, and being told why not.

use std::collections::BTreeSet;
use std::net::SocketAddr;

use backswing_arena::Arena;
use backswing_guest::Frame;
use backswing_host::{Happening, HostOptions};
use backswing_shared::internal::io::{close, proof_on};
use backswing_shared::internal::quic::QuicSetup;
use backswing_shared::{Goodbye, Identity, Invite};
use tokio::task::spawn_local;

use crate::process::*;
use crate::tag::{Keys, Tag};
use crate::venue::*;

/// The invite with one character of its token changed, counting back from the end.
fn mistyped(invite: &Invite, from_end: usize) -> Invite {
    let mut text = invite.to_string();
    let at = text.len() - from_end;
    text.replace_range(at..=at, if &text[at..=at] == "A" { "B" } else { "A" });
    text.parse().unwrap()
}

#[test]
fn each_way_of_failing_to_join_has_its_own_message_that_says_what_to_do() {
    Net::in_virtual_time().run(async |net| {
        let venue = Venue::open(&net, HostOptions::default().max_guests(1), |_| {});
        let failure =
            async |invite: &Invite| net.join::<Tag>(invite).await.err().unwrap().to_string();

        // A host of another version answers our proof as ours answers this one.
        let connection = venue.connect().await;
        let mut first_release = proof_on(&connection, &venue.invite);
        first_release[1] = 1;
        let (mut send, _receive) = connection.open_bi().await.unwrap();
        send.write_all(&first_release).await.unwrap();
        let answer =
            backswing_shared::internal::quic::goodbye_in(&connection.closed().await).unwrap();
        let identity = Identity::generate().unwrap();
        let other_host = QuicSetup::default().host(net.bind(0), &identity).unwrap();
        let other_invite = identity.invite(other_host.local_addr().unwrap());
        spawn_local(async move {
            close(&other_host.accept().await.unwrap().await.unwrap(), answer);
            other_host.wait_idle().await;
        });

        let mut messages = vec![
            (
                failure(&mistyped(&venue.invite, 40)).await,
                "ask for a new invite",
            ),
            (
                failure(&mistyped(&venue.invite, 5)).await,
                "secret; copy the whole invite again",
            ),
            (failure(&other_invite).await, "another version of Backswing"),
            (
                failure(&venue.invite.at(SocketAddr::from(([127, 0, 0, 1], 9)))).await,
                "check that the host is running",
            ),
            (
                net.join::<Arena>(&venue.invite)
                    .await
                    .err()
                    .unwrap()
                    .to_string(),
                "another game",
            ),
        ];
        assert!(
            !venue
                .happenings()
                .iter()
                .any(|what| matches!(what, Happening::Joined { .. }))
        );
        let _first = venue.bystander().await;
        messages.push((failure(&venue.invite).await, "full; try again"));

        assert!(
            messages
                .iter()
                .all(|(message, advice)| message.contains(advice)),
            "{messages:#?}"
        );
        assert_eq!(
            messages
                .iter()
                .map(|(message, _)| message)
                .collect::<BTreeSet<_>>()
                .len(),
            6
        );
    });
}

#[test]
fn a_guest_keeps_its_connection_when_its_address_changes() {
    Net::in_virtual_time().run(async |net| {
        let venue = Venue::open(&net, HostOptions::default(), |_| {});
        let client = net.join::<Tag>(&venue.invite).await.unwrap();
        let handle = client.handle();
        client.rebind(net.bind(0)).unwrap();
        let stop = venue.until(|| handle.figures().steps_applied > 120);
        assert_eq!(
            client
                .play(&mut |_: &Frame<Tag>| Keys::default(), None, stop)
                .await
                .unwrap(),
            Goodbye::Left
        );
        assert_eq!(handle.figures().frozen_frames, 0);
        assert_eq!(
            venue
                .happenings()
                .iter()
                .filter(|what| **what != Happening::Left)
                .count(),
            1
        );
    });
}

fn shoot_once(here: &Sandbox, invite: &str) {
    let table = here
        .run(
            BOTS,
            &format!("{invite} --bot snipe@clean --duration 300ms"),
        )
        .ok();
    assert!(
        table.contains("clean"),
        "an impaired link is always shown: {table}"
    );
}

#[test]
fn an_invite_works_by_name_by_address_and_through_a_relay_on_another_port() {
    let here = Sandbox::new();
    let host = here.host("--scene post");
    let invite = here.read("invite.txt");
    let address = invite.parse::<Invite>().unwrap().address().to_string();
    let relay = here.start(
        NETEM,
        &format!("relay --listen 127.0.0.1:0 --to {address} --link lossy"),
    );
    wait_until("the relay listens", || relay.stdout().ends_with('\n'));

    shoot_once(&here, &invite.replace("127.0.0.1", "localhost"));
    shoot_once(
        &here,
        &invite.replace(&address, relay.stdout().trim().rsplit(' ').next().unwrap()),
    );
    here.write(
        "message.txt",
        format!("Come and play!\r\n<{}>\r\n", invite.trim()),
    );
    shoot_once(&here, "message.txt");
    let joins = || here.read("run/events.jsonl").matches("\"joined\"").count();
    wait_until("three joins are logged", || joins() == 3);
    assert!(
        here.read("run/events.jsonl").contains("bot-1-3"),
        "a repeated name is made unique"
    );

    let secret = invite.trim().rsplit('/').next().unwrap();
    assert!(!here.read("run/events.jsonl").contains(secret) && !host.stderr().contains(secret));
}

#[cfg(unix)]
#[test]
fn a_stopped_host_tells_its_guests_and_a_killed_one_leaves_its_log_and_can_be_replaced() {
    let here = Sandbox::new();
    let first = here.host("--scene post --identity host.json");
    let invite = here.read("invite.txt");
    let bots = here.start(BOTS, "invite.txt --bot snipe --out run");
    let rulings = || here.read("run/guests/bot-1/rulings.jsonl").lines().count();
    wait_until("three shots are judged and logged", || {
        rulings() >= 3 && here.read("run/hits.jsonl").lines().count() >= 3
    });
    first.signal("KILL");
    first.finish();
    assert!(
        here.records::<backswing_shared::HitRecord>("run/hits.jsonl")
            .len()
            >= 3
    );

    let address = invite.parse::<Invite>().unwrap().address().clone();
    let second = here.start(
        HOST,
        &format!("--listen {address} --scene post --identity host.json --out again"),
    );
    wait_until("the bot shoots at the new host", || {
        !here.read("again/hits.jsonl").is_empty()
    });
    assert!(second.stdout().contains(invite.trim()));
    second.signal("TERM");
    second.finish().ok();
    let bots = bots.finish();
    assert!(bots.stderr.contains("the host was stopped"), "{bots:?}");
    bots.ok();
    assert!(here.path("run/guests/bot-1/summary.json").exists());
}

#[test]
#[ignore = "needs IPv6 on the loopback interface, which some containers lack"]
fn an_ipv6_invite_works_and_one_for_the_wrong_family_names_the_mismatch() {
    let here = Sandbox::new();
    let host = here.start(
        HOST,
        "--listen [::1]:0 --scene post --invite-file invite.txt",
    );
    wait_until("the host is ready", || host.stdout().contains("Hit log"));
    shoot_once(&here, "invite.txt");
    let wrong_family = here.read("invite.txt").replace("[::1]", "127.0.0.1");
    here.run(BOTS, &format!("{wrong_family} --bot idle"))
        .fails(1, "IPv4 and IPv6 differ");
}
