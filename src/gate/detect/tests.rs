use super::*;

fn masked(text: &str) -> String {
    mask(text, &Detector::ALL).text.replace("[REDACTED:", "[")
}

#[test]
fn identifiers_are_masked_however_they_are_typed() {
    for (text, expected) in [
        ("My SSN is 123-45-6789, thanks", "My SSN is [SSN], thanks"),
        ("123 45 6789 or 123.45.6789.", "[SSN] or [SSN]."),
        ("é １２３－４５－６７８９ é", "é [SSN] é"),
        ("123\u{2013}45\u{2011}67\u{200b}89!", "[SSN]!"),
        ("١٢٣-٤٥-٦٧٨٩", "[SSN]"),
        (r#"{"ssn":"123456789","n":"a\n123-45-6789"}"#, r#"{"ssn":"[SSN]","n":"a\n[SSN]"}"#),
        ("to=zoë.o'neil%40mail.example.co.uk&x", "to=[EMAIL]&x"),
        ("\x1b[31m123-45\x1b[m\x1b[K-6789\x1b[0m", "\x1b[31m[SSN]\x1b[0m"),
        (r"\u001b[1m4111111111111111\u001b[0m", r"\u001b[1m[CREDIT_CARD]\u001b[0m"),
        ("jo [at] example [dot] com", "[EMAIL]"),
        ("(415) 555-0132, 415.555.0132 x12, +44 20 7946 0958", "[PHONE], [PHONE], [PHONE]"),
        ("1-800-555-0199; 020 7946 0958; +14155550132", "[PHONE]; [PHONE]; [PHONE]"),
        ("call me at 4155550132", "call me at [PHONE]"),
        ("2027 4111 1111 1111 1111 123", "2027 [CREDIT_CARD] 123"),
        ("3782-822463-10005/5555555555554444", "[CREDIT_CARD]/[CREDIT_CARD]"),
        ("MRN: 00482913, medical record no. A-1234567", "MRN: [MRN], medical record no. [MRN]"),
        ("DOB 03/14/1985; born on 4 July 1990", "DOB [DOB]; born on [DOB]"),
        (r#""dateOfBirth": "1985-03-14""#, r#""dateOfBirth": "[DOB]""#),
        ("pay GB82 WEST 1234 5698 7654 32 by May", "pay [IBAN] by May"),
        ("nl91abna0417164300", "[IBAN]"),
        ("KEY=sk-proj-a1B2c3D4e5F6g7H8i9J0k1L2.", "KEY=[API_KEY]."),
        ("Authorization: Bearer 9f8e7d6c5b4a39281706", "Authorization: Bearer [API_KEY]"),
        ("db://app:hunter22@localhost/x", "db://app:[API_KEY]@localhost/x"),
        (
            "a -----BEGIN EC PRIVATE KEY-----\nMHcC+/=\n-----END EC PRIVATE KEY----- b",
            "a [PRIVATE_KEY] b",
        ),
    ] {
        assert_eq!(masked(text), expected);
    }
}

#[test]
fn timestamps_versions_and_hashes_are_not() {
    for text in [
        "2027-01-04T17:37:46.123+01:00 1799084266123 1799084266123456 20270104173746",
        "04-01-2027 17:37, 01/04/2027 10 30, due 2027-01-04",
        "v1.22.333+20270104 10.0.19041.1234 192.168.100.1000 pkg@1.2.3 icon@2x.png",
        "550e8400-e29b-41d4-a716-446655440000 de41d8cd98f00b204e9800998ecf8427",
        "sha a4111111111111111f, 0.4111111111111111, +3.14159265358, 1,234,567,890",
        "order ORD-123-45-6789, ISBN 978-0-306-40615-7, 4111 1111 1111 1112",
        "git@example.com:org/repo.git api_key=YOUR_API_KEY_GOES_HERE sk-your-key-goes-here-please",
        "sizes 100 200 3000; the task-management-dashboard-2027 app; born in 1985",
    ] {
        assert_eq!(masked(text), text);
    }
}

#[test]
fn only_the_chosen_detectors_run() {
    let found = mask("a@example.com 123-45-6789", &[Detector::Ssn]);
    assert_eq!(
        (&*found.text, &found.detectors[..]),
        ("a@example.com [REDACTED:SSN]", &[Detector::Ssn][..])
    );
}

#[test]
fn masking_any_text_hides_a_planted_number() {
    const PIECES: &[&str] = &[
        "é", "ﬃ", "１", "\u{200b}", "%40", "%", "\\n", "\\u00e9", "\\", "4111", "-", " ", "+", "a",
        "@", ".co", "ssn", "한", "DE89", "(", "½", "\u{301}",
    ];
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..3000 {
        let mut noise =
            || (0..rng.usize(..12)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect::<String>();
        let text = format!("{}, 321-54-9876, {}", noise(), noise());
        assert!(!masked(&text).contains("9876"), "{text}");
    }
}
