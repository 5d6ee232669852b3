<?xml version="1.0" encoding="UTF-8"?>
<!-- Two sample articles in JATS. The studies and their authors are placeholders. -->
<pmc-articleset>
<article id="tack">
  <front><article-meta>
    <article-id pub-id-type="doi">10.5555/tack</article-id>
    <title-group><article-title>Tack of oil inks in a cold shop</article-title></title-group>
    <contrib-group>
      <contrib contrib-type="author"><name><surname>Author A</surname></name><xref ref-type="aff" rid="t1 t2"/></contrib>
      <contrib contrib-type="author"><name><surname>Author B</surname></name><xref ref-type="aff" rid="t2"/></contrib>
    </contrib-group>
    <aff id="t1"><label>1</label>School of Printing</aff>
    <aff id="t2"><label>2</label>Institute of Paper</aff>
    <pub-date><day>2</day><month>8</month><year>2011</year></pub-date>
    <abstract><p>Ink stiffens below 15 °C.<fn><p>Measured on the slab.</p></fn> Warming it helps.</p></abstract>
    <kwd-group><kwd>ink</kwd><kwd>temperature</kwd></kwd-group>
  </article-meta></front>
  <body>
    <sec><title>Method</title>
      <p>We rolled out <italic>three</italic> inks.</p>
      <list list-type="order"><list-item><p>Chill the slab.</p></list-item><list-item><p>Roll.</p></list-item></list>
    </sec>
  </body>
  <back><ref-list>
    <ref><element-citation><article-title>On varnish</article-title><year>1999</year></element-citation></ref>
  </ref-list></back>
</article>
<article id="damp">
  <front><article-meta>
    <article-id pub-id-type="doi">10.5555/damp</article-id>
    <title-group><article-title>Damp paper takes more ink</article-title></title-group>
    <contrib-group>
      <contrib contrib-type="author"><name><surname>Author C</surname></name><xref ref-type="aff" rid="d1"/></contrib>
      <contrib contrib-type="editor"><name><surname>Editor D</surname></name></contrib>
    </contrib-group>
    <aff id="d1"><label>1</label>Institute of Paper</aff>
    <pub-date><day>30</day><month>Jan</month><year>2014</year></pub-date>
    <abstract><p>A night under a wet blanket is enough.</p></abstract>
    <kwd-group><kwd>paper</kwd><kwd>ink</kwd></kwd-group>
  </article-meta></front>
  <body><sec><title>Method</title><p>We damped forty sheets.</p></sec></body>
</article>
</pmc-articleset>
