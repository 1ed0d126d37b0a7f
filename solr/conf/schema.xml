<?xml version="1.0" encoding="UTF-8"?>
<!-- One document is one item. Keep the fields in step with archive/search/index.py. -->
<schema name="haystack" version="1.7">
  <fieldType name="key" class="solr.StrField" stored="false"/>
  <fieldType name="number" class="solr.LongPointField" stored="false"/>

  <!-- Haystack folds and stems text itself, so that Solr, the embedded index and its highlighter
       all agree. What arrives here is terms with spaces between them. The gap keeps a phrase from
       running out of one value and into the next. -->
  <fieldType name="terms" class="solr.TextField" stored="false" multiValued="true"
             positionIncrementGap="1000">
    <analyzer><tokenizer name="whitespace"/></analyzer>
  </fieldType>

  <uniqueKey>id</uniqueKey>
  <field name="id" type="key" stored="true" required="true"/>
  <field name="_version_" type="number" indexed="false"/>
  <!-- Which state of the item this is; the nightly check compares it with the database. -->
  <field name="stamp" type="key" indexed="false"/>
  <!-- Every search is filtered on these. -->
  <field name="readers" type="key" multiValued="true" docValues="false"/>
  <field name="ingested_ms" type="number"/>

  <!-- What people said about the item -->
  <field name="title" type="terms"/>
  <field name="source" type="terms"/>
  <field name="keywords" type="terms"/>

  <!-- What was found in it -->
  <field name="language" type="terms"/>
  <field name="transcript" type="terms"/>
  <field name="english" type="terms"/>

  <!-- The catch-all -->
  <field name="text" type="terms"/>
  <copyField source="title" dest="text"/>
  <copyField source="source" dest="text"/>
  <copyField source="keywords" dest="text"/>
  <copyField source="language" dest="text"/>
  <copyField source="transcript" dest="text"/>
  <copyField source="english" dest="text"/>

  <!-- Whole values, to count and filter by -->
  <field name="kind_facet" type="key" multiValued="true"/>
  <field name="language_facet" type="key" multiValued="true"/>
  <field name="source_facet" type="key" multiValued="true"/>
</schema>
