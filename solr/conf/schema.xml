<?xml version="1.0" encoding="UTF-8"?>
<!-- A document is an item, or a passage of one. Keep the fields in step with
     archive/search/fields.py, and the name with archive/search/solr_core.py. -->
<schema name="haystack-2" version="1.7">
  <fieldType name="key" class="solr.StrField" stored="false"/>
  <fieldType name="number" class="solr.LongPointField" stored="false"/>

  <!-- Haystack folds and stems text itself, so that Solr, the embedded index and its highlighter
       all agree. What arrives here is terms with spaces between them. The gap keeps a phrase from
       running out of one value and into the next. -->
  <fieldType name="terms" class="solr.TextField" stored="false" multiValued="true"
             positionIncrementGap="1000">
    <analyzer><tokenizer name="whitespace"/></analyzer>
  </fieldType>
  <!-- A field's unstemmed words, once each, for prefixes and spelling. -->
  <fieldType name="words" class="solr.TextField" stored="false" omitNorms="true"
             omitTermFreqAndPositions="true">
    <analyzer><tokenizer name="whitespace"/></analyzer>
  </fieldType>
  <fieldType name="vector_384" class="solr.DenseVectorField" vectorDimension="384" stored="false"
             vectorEncoding="BYTE" similarityFunction="cosine" hnswBeamWidth="64"/>
  <fieldType name="vector_768" class="solr.DenseVectorField" vectorDimension="768" stored="false"
             vectorEncoding="BYTE" similarityFunction="cosine" hnswBeamWidth="64"/>
  <fieldType name="vector_1024" class="solr.DenseVectorField" vectorDimension="1024" stored="false"
             vectorEncoding="BYTE" similarityFunction="cosine" hnswBeamWidth="64"/>

  <uniqueKey>id</uniqueKey>
  <field name="id" type="key" stored="true" required="true"/>
  <field name="_version_" type="number" indexed="false"/>
  <!-- Which state of the item this is; the nightly check compares it with the database. -->
  <field name="stamp" type="key" indexed="false"/>
  <!-- Every search is filtered on these. -->
  <field name="readers" type="key" multiValued="true" docValues="false"/>
  <field name="ingested_ms" type="number"/>
  <field name="duration_ms" type="number"/>
  <field name="recorded_from" type="number"/>
  <field name="recorded_to" type="number"/>

  <!-- What people said about the item -->
  <field name="title" type="terms"/>
  <field name="source" type="terms"/>
  <field name="keywords" type="terms"/>
  <field name="extra" type="terms"/>
  <field name="note" type="terms"/>

  <!-- What was found in it -->
  <field name="language" type="terms"/>
  <field name="transcript" type="terms"/>
  <field name="document" type="terms"/>
  <field name="screen" type="terms"/>
  <field name="subtitle" type="terms"/>
  <field name="english" type="terms"/>
  <field name="speaker" type="terms"/>
  <field name="gender" type="terms"/>
  <field name="person" type="terms"/>
  <field name="place" type="terms"/>
  <field name="organisation" type="terms"/>
  <field name="topic" type="terms"/>
  <!-- The spoken terms again, each marked with who said it -->
  <field name="said" type="terms"/>

  <!-- The catch-all -->
  <field name="text" type="terms"/>
  <copyField source="title" dest="text"/>
  <copyField source="source" dest="text"/>
  <copyField source="keywords" dest="text"/>
  <copyField source="extra" dest="text"/>
  <copyField source="note" dest="text"/>
  <copyField source="language" dest="text"/>
  <copyField source="transcript" dest="text"/>
  <copyField source="document" dest="text"/>
  <copyField source="screen" dest="text"/>
  <copyField source="subtitle" dest="text"/>
  <copyField source="english" dest="text"/>
  <copyField source="speaker" dest="text"/>
  <copyField source="gender" dest="text"/>

  <dynamicField name="*_words" type="words"/>

  <!-- Whole values, to count and filter by -->
  <dynamicField name="*_facet" type="key" multiValued="true"/>

  <!-- Passages -->
  <field name="passage_item" type="key"/>
  <field name="passage_segment" type="number" indexed="false"/>
  <field name="passage_readers" type="key" multiValued="true" docValues="false"/>
  <field name="passage_model" type="key" docValues="false"/>
  <field name="vector_384" type="vector_384"/>
  <field name="vector_768" type="vector_768"/>
  <field name="vector_1024" type="vector_1024"/>
</schema>
