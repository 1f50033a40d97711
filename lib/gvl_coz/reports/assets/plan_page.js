// The page of `gvl_coz plan --html`.

showPage("gvl_coz plan", `For ${DATA.plan.point}`, [["plan", "The plan", planSection]],
  `Made by gvl_coz ${DATA.version}. Charts by uPlot (MIT). This page works offline and sends nothing anywhere.`);
