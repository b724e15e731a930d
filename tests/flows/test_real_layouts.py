"""The made-up trips and costs, laid out as statistical offices and transport tools write them.

The layouts were rebuilt from memory of the publishers' descriptions, and hold none of their data.
"""

import numpy as np
import pandas as pd
import pytest

import mobility_core as mc
from mobility_core.cli import main
from tests.flows.matrices import (
    CASES,
    COSTS,
    FLOWS,
    MINUTES,
    TRIPS,
    ZONES,
    answers,
    costs_of,
    read,
    same,
    trips_of,
)

PAIRS = list(FLOWS.itertuples(index=False))
TIMES = list(COSTS.itertuples(index=False))


@pytest.fixture
def write(tmp_path):
    def write(lines, encoding="utf-8", name="table.csv"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding)
        return tmp_path / name

    return write


@pytest.fixture
def answered(write):
    """The trips that a file gives, once the questions have had these answers."""

    def answered(lines, id_format, *labels, encoding="utf-8"):
        ids = [id_format.format(n) for n in ZONES["zone_id"]]
        zones = write([ZONES.assign(zone_id=ids).to_csv(index=False)], name="zones.csv")
        path, options = write(lines, encoding), {}
        for label in labels:
            options |= answers(read, path, zones, **options)[label]
        return trips_of(read(path, zones, **options), ids)

    return answered


@pytest.fixture(scope="module")
def flows():
    return read(FLOWS)


def test_ons_methods_of_travel(answered):
    total = "All categories: Method of travel to work"
    lines = [
        f'Area of residence,Area of workplace,{total},Train,Taxi,Bicycle,"Bus, minibus or coach"'
    ]
    lines += [
        f"E020000{o:02},E020000{d:02},{n},{n // 9},{n % 3},{n % 13},{n // 5}" for o, d, n in PAIRS
    ]
    assert same(answered(lines, "E020000{:02}", f"'{total}'"), TRIPS)


def test_nomis_cross_table_with_titles_and_footnotes(answered):
    lines = [
        '"WU01EW - Location of usual residence and place of work by sex"',
        '"ONS Crown Copyright"',
    ]
    lines += ["", '"Population :","All usual residents"', '"Date :","2011"', ""]
    lines += [",".join(['"place of work"', *(f"E{n:08}" for n in TRIPS)]), ""]
    lines += [",".join([f"E{d:08}", *map(str, TRIPS[d])]) for d in TRIPS]
    lines += ["", '"In order to protect against disclosure, records have been swapped."']
    assert same(answered(lines, "E{:08}", "in the columns"), TRIPS)


def test_insee_commuting_with_decimal_weights(answered):
    lines = ["CODGEO;LIBGEO;DCLT;L_DCLT;NBFLUX_C19_ACTOCC15P"]
    lines += [f"010{o:02};Château {o};010{d:02};Château {d};{n}.0{'0' * o}" for o, d, n in PAIRS]
    labels = "from 'CODGEO' to 'DCLT'", "'NBFLUX_C19_ACTOCC15P'"
    assert same(answered(lines, "010{:02}", *labels, encoding="cp1252"), TRIPS)


def test_istat_padded_fields_with_no_header(write):
    ids = [f"580{n:02}" for n in TRIPS]
    zones = write([ZONES.assign(zone_id=ids).to_csv(index=False)], name="zones.csv")
    path = write([f"S 1 580{o:02} 2 1 580{d:02} 000 + {n:010.2f}  {n:07}" for o, d, n in PAIRS])
    options = answers(read, path, zones)["from 'column 3' to 'column 6'"]
    options |= answers(read, path, zones, **options)["'column 9'"]
    assert same(trips_of(read(path, zones, **options), ids), TRIPS)


def test_cbs_padded_values_with_a_row_number(answered):
    lines = ['"ID";"WoonregioS";"WerkregioS";"Perioden";"BanenVanWerknemers_1"']
    lines += [
        f'"{at}";"GM{o:04}";"GM{d:04}";"2020MM12";"{n / 10:8.1f}"'
        for at, (o, d, n) in enumerate(PAIRS)
    ]
    labels = "from 'WoonregioS' to 'WerkregioS'", "'BanenVanWerknemers_1'"
    assert same(answered(lines, "GM{:04}", *labels), TRIPS / 10)


def test_lodes_lists_the_workplace_first(answered):
    lines = ["w_geocode,h_geocode,S000,SA01,SA02,createdate"]
    lines += [
        f"0600140010010{d:02},0600140010010{o:02},{n},{n // 3},{n // 2},20230321"
        for o, d, n in PAIRS
    ]
    assert same(
        answered(lines, "0600140010010{:02}", "from 'h_geocode' to 'w_geocode'", "'S000'"), TRIPS
    )


def test_ctpp_estimates_with_margins(answered):
    lines = ["Table A302100 - Total Workers (1)", "Measures,Workers 16 and Over", ""]
    lines += ["RESIDENCE,WORKPLACE,Estimate,Margin of Error"]
    lines += [f'"Tract {o}, Kent","Tract {d}, Kent","{n * 10:,}",+/-{n % 90}' for o, d, n in PAIRS]
    assert same(answered(lines, "Tract {}, Kent", "'Estimate'"), TRIPS * 10)


def test_bart_has_exits_down_the_side_and_totals(answered):
    lines = ["Exit stations,Entry stations->,,,,,,WEEKDAY,,,,,,"]
    lines += [",".join(["", *(f"S{n}" for n in TRIPS), "Exits"])]
    lines += [",".join([f"S{d}", *map(str, TRIPS[d]), str(TRIPS[d].sum())]) for d in TRIPS]
    lines += [",".join(["Entries", *map(str, TRIPS.sum(axis=1)), "25414"])]
    assert same(answered(lines, "S{}", "in the columns"), TRIPS)


def test_visum_list_of_pairs(answered, write, flows):
    head = ["$VISION", "* Verkehrsbetriebe", "* 04.01.2024", "*", "* Table: OD pairs", "*"]
    lines = [*head, "$ODPAIR:FROMZONENO;TOZONENO;MATVALUE(1)"]
    trips = lines + [f"{o};{d};{n}.000" for o, d, n in PAIRS] + ["1;1;0.000"]
    assert same(answered(trips, "{}", "'MATVALUE(1)'"), TRIPS)
    assert same(costs_of(write(lines + [f"{o};{d};{t:.2f}" for o, d, t in TIMES]), flows), MINUTES)


def test_visum_o_format(write, flows):
    lines = ["$O;D3", "* From  To", "0.00 24.00", "* Factor", "1.00", "*", "* 04.01.24"]
    lines += [f"{o:10} {d:10} {t:.3f}" for o, d, t in TIMES]
    lines += ["* Network object names", "$NAMES", *(f'{n} "Zone {n}"' for n in TRIPS)]
    assert same(costs_of(write(lines), flows), MINUTES)


def test_visum_sheet_with_names_and_sums_beside_the_numbers(answered):
    lines = [";".join(["12 x 12", "", "", *map(str, TRIPS)])]
    lines += [";".join(["", "Name", "", *(f"Bezirk {n}" for n in TRIPS)])]
    lines += [";".join(["", "", "Sum", *map(str, TRIPS.sum())])]
    lines += [
        ";".join(map(str, [o, f"Bezirk {o}", row.sum(), *row])) for o, row in TRIPS.iterrows()
    ]
    assert same(answered(lines, "{}"), TRIPS)


def test_emme_batch_files_are_refused(write, flows):
    lines = ["c Emme Module: 3.14", "t matrices", "a matrix=mf01 auto 0 'Auto demand'"]
    for o, row in MINUTES.iterrows():
        cells = [f"{d}: {t}" for d, t in row.items()]
        lines += [f" {o} {' '.join(cells[at : at + 4])}" for at in (0, 4, 8)]
    with pytest.raises(mc.InputError, match="Emme"):
        read(write(lines))
    with pytest.raises(mc.InputError, match="Emme"):
        costs_of(write(lines), flows)


def test_emme_matrix_as_csv(write, flows):
    lines = [",".join(["p/q/[val]", *map(str, MINUTES)])]
    lines += [",".join(map(str, [o, *row.replace(0, 1e20)])) for o, row in MINUTES.iterrows()]
    assert same(costs_of(write(lines), flows), MINUTES)


def test_matsim_skims(write, flows):
    lines = ["FROM;TO;VALUE", *(f"{o};{d};{t * 60 or 'Infinity'}" for o, d, t in TIMES)]
    assert same(costs_of(write(lines), flows), MINUTES * 60)


def test_r5_percentiles(write, flows):
    lines = ['"","from_id","to_id","travel_time_p25","travel_time_p50"']
    lines += [f'"{at}","{o}","{d}",{t // 2:.0f},{t:.0f}' for at, (o, d, t) in enumerate(TIMES, 1)]
    asked = answers(costs_of, write(lines), flows)
    assert list(asked) == ["'travel_time_p25'", "'travel_time_p50'"]
    assert same(costs_of(write(lines), flows, **asked["'travel_time_p50'"]), MINUTES.round())


def test_osrm_durations_saved_by_r_with_no_corner(write, flows):
    lines = [" ".join(f'"{n}"' for n in MINUTES)]
    lines += [" ".join([f'"{o}"', *map(str, row)]) for o, row in MINUTES.iterrows()]
    assert same(costs_of(write(lines), flows), MINUTES)


def test_arcgis_cost_matrix_with_ranks(write, flows):
    lines = [
        "ObjectID,Name,OriginID,DestinationID,DestinationRank,Total_TravelTime,Total_Kilometers"
    ]
    ranked = COSTS.sort_values(["origin", "minutes"]).itertuples(index=False)
    lines += [
        f"{at + 1},{o} - {d},{o},{d},{at % 12 + 1},{t},{t / 2}"
        for at, (o, d, t) in enumerate(ranked)
    ]
    asked = answers(costs_of, write(lines), flows)
    assert same(costs_of(write(lines), flows, **asked["'Total_TravelTime'"]), MINUTES)


@pytest.mark.parametrize(
    ("kind", "name"), [("flows", "flows.csv"), ("trips", "trips.csv"), ("omx", "trips.omx")]
)
def test_our_own_exports_are_read_back(kind, name, tmp_path):
    files = [str(CASES / "flows.csv"), "--zones", str(CASES / "zones.csv")]
    main(["export", *files, "--format", kind, "--out", str(tmp_path / name)])
    assert same(trips_of(read(tmp_path / name)), TRIPS)
    if kind == "flows":  # It has coordinates too.
        assert same(trips_of(mc.read_checkins(tmp_path / name)), TRIPS)


def test_a_matrix_may_be_wider_than_other_tables(tmp_path):
    n, random = 1100, np.random.default_rng(0)
    zones = pd.DataFrame(
        {"zone": range(n), "lat": 48 + random.random(n), "lon": 9 + random.random(n)}
    )
    zones.to_csv(tmp_path / "zones.csv", index=False)
    pd.DataFrame(trips := np.eye(n, k=1, dtype=int) * 7).to_csv(tmp_path / "trips.csv")
    pd.DataFrame(costs := random.integers(1, 99, (n, n)) * (1 - np.eye(n))).to_csv(
        tmp_path / "costs.csv"
    )
    pd.DataFrame(costs, ids := list(map(str, range(n))), ids).to_parquet(tmp_path / "costs.parquet")
    checkins = read(tmp_path / "trips.csv", tmp_path / "zones.csv")
    assert same(trips_of(checkins, range(n)), trips)
    assert same(costs_of(tmp_path / "costs.csv", checkins, range(n)), costs)
    assert same(costs_of(tmp_path / "costs.parquet", checkins, range(n)), costs)
