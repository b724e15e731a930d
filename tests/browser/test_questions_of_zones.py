"""Zones that come with the rows, and the questions about them and about the order of rows."""

import zipfile

import geopandas as gpd
import shapely
from playwright.sync_api import expect

from tests.checkins.test_times_and_order import LOG
from tests.checkins.test_zones import HALVES, VISITS
from tests.making import zones_file


def answer(visit, number):
    visit.page.get_by_role("button", name="Read it so").nth(number).click()
    visit.settle()
    expect(visit.page.get_by_text("One question about this file")).to_have_count(0)


def test_a_second_file_of_areas_gives_the_places(visit, tmp_path):
    VISITS.to_csv(tmp_path / "visits.csv", index=False)
    visit.open("Data")
    files = [tmp_path / "visits.csv", zones_file(tmp_path / "halves.geojson", **HALVES)]
    visit.page.locator("input[type=file]").set_input_files(files)
    expect(visit.page.get_by_text("each zone's id")).to_be_visible()
    visit.settle()
    for kind in ("Squares", "From the file"):
        visit.page.get_by_text(kind, exact=True).click()
        visit.settle()
    visit.open("Where next")
    expect(visit.map_title).to_contain_text("Zone z")


def test_the_order_within_a_day_is_asked_for(visit, tmp_path):
    LOG.sort_values("time", ascending=False, kind="stable").to_csv(
        tmp_path / "log.csv", index=False
    )
    visit.upload(tmp_path / "log.csv")
    expect(visit.page.get_by_text("The newest days come first")).to_be_visible()
    answer(visit, 0)


def test_whole_numbers_as_positions_are_asked_about(visit, tmp_path):
    grid = VISITS[["user", "time"]].assign(x=78 + VISITS.index % 2, y=21)
    grid.to_csv(tmp_path / "grid.csv", index=False)
    visit.upload(tmp_path / "grid.csv")
    expect(visit.page.get_by_text("need not be degrees")).to_contain_text("with “Projection, if")
    answer(visit, 0)


def test_the_encoding_of_a_shapefile_is_asked_for(visit, tmp_path):
    areas = [shapely.box(*box) for box in HALVES.values()]
    frame = gpd.GeoDataFrame({"name": ["東京都", "東京湾"]}, geometry=areas, crs=4326)
    frame.to_file(tmp_path / "z.shp", encoding="cp932")
    with zipfile.ZipFile(tmp_path / "zones.zip", "w") as archive:
        for suffix in ("shp", "shx", "dbf"):
            archive.write(tmp_path / f"z.{suffix}", f"z.{suffix}")
    VISITS[1:].to_csv(tmp_path / "rows.csv", index=False)
    visit.upload(tmp_path / "rows.csv")
    visit.page.get_by_text("My zones").click()
    visit.settle()
    visit.page.locator("input[type=file]").last.set_input_files(tmp_path / "zones.zip")
    expect(visit.page.get_by_text("has no .cpg file")).to_be_visible()
    visit.settle()
    offered = visit.page.get_by_test_id("stColumn").filter(has_text="Read it so").all_inner_texts()
    answer(visit, next(at for at, text in enumerate(offered) if "東京都" in text))
    visit.open("Where next")
    expect(visit.map_title).to_contain_text("東京")
