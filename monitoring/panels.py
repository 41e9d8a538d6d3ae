"""The few kinds of panel that the dashboards are made of, built with Grafana's own SDK."""

from collections.abc import Mapping, Sequence

from grafana_foundation_sdk.builders import common as options
from grafana_foundation_sdk.builders import dashboard, prometheus, stat, statetimeline, table, timeseries
from grafana_foundation_sdk.models import common
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

from monitoring.grafana import DATA_SOURCE_UID

SOURCE = common.DataSourceRef("prometheus", DATA_SOURCE_UID)
METRES = "suffix: m"  # Grafana's own unit would switch to kilometres.
BLIND = "purple"


def query(expr: str, ref: str = "A") -> prometheus.Dataquery:
    return prometheus.Dataquery().datasource(SOURCE).ref_id(ref).expr(expr)


def colours(lowest: str, steps: Mapping[float, str]) -> dashboard.ThresholdsConfig:
    thresholds = [model.Threshold(None, lowest), *(model.Threshold(*step) for step in steps.items())]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(thresholds)


def words(meanings: Mapping[int, tuple[str, str]]) -> list[model.ValueMapping]:
    """A text and a colour for each value."""
    results = {str(value): model.ValueMappingResult(*meaning) for value, meaning in meanings.items()}
    return [model.ValueMap(results)]


def figure(title: str, expr: str, thresholds: dashboard.ThresholdsConfig) -> stat.Panel:
    """Asked for this instant: over a range, the last good value would stand in for a dead service."""
    missing = model.DashboardSpecialValueMapOptions(
        model.SpecialValueMatch.NULL_AND_NAN, model.ValueMappingResult("Unknown", BLIND)
    )
    return (
        stat.Panel()
        .title(title)
        .datasource(SOURCE)
        .with_target(query(expr).instant())
        .reduce_options(options.ReduceDataOptions().calcs(["last"]))
        .graph_mode(common.BigValueGraphMode.NONE)
        .color_mode(common.BigValueColorMode.VALUE)
        .thresholds(thresholds)
        .mappings([model.SpecialValueMap(missing)])
        .no_value("Unknown")
        .span(6)
        .height(4)
    )


def chart(title: str, unit: str, lines: Mapping[str, str]) -> timeseries.Panel:
    """`lines` gives each legend's query."""
    targets = [
        query(expr, chr(ord("A") + index)).range().legend_format(legend)
        for index, (legend, expr) in enumerate(lines.items())
    ]
    legend = options.VizLegendOptions().show_legend(True).placement(common.LegendPlacement.BOTTOM)
    panel = timeseries.Panel().title(title).datasource(SOURCE).unit(unit).min(0).legend(legend)
    return panel.targets(list(targets)).span(12).height(8)


def timeline(title: str, expr: str, legend: str) -> statetimeline.Panel:
    return (
        statetimeline.Panel()
        .title(title)
        .datasource(SOURCE)
        .with_target(query(expr).range().legend_format(legend))
        # With thresholds as the colour scheme, Grafana would show their ranges in place of the words.
        .color_scheme(dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color("dark-red"))
        .merge_values(True)
        .show_value(common.VisibilityMode.AUTO)
        .per_page(40)
        .span(24)
        .height(14)
    )


def listing(title: str, exprs: Sequence[str], columns: Mapping[str, str]) -> table.Panel:
    """One row for the series of all queries that have the same labels. `columns` renames and orders."""
    targets = [
        query(expr, chr(ord("A") + index)).instant().format(PromQueryFormat.TABLE)
        for index, expr in enumerate(exprs)
    ]
    arrangement = {
        "excludeByName": {"Time": True, "along": True},
        "indexByName": {name: index for index, name in enumerate(columns)},
        "renameByName": columns,
    }
    return (
        table.Panel()
        .title(title)
        .datasource(SOURCE)
        .targets(list(targets))
        .with_transformation(model.DataTransformerConfig("merge", options={}))
        .with_transformation(model.DataTransformerConfig("sortBy", options={"sort": [{"field": "along"}]}))
        .with_transformation(model.DataTransformerConfig("organize", options=arrangement))
        .no_value("-")
        .span(12)
        .height(9)
    )
