<?xml version="1.0" encoding="UTF-8"?>
<config>
  <luceneMatchVersion>9.12</luceneMatchVersion>
  <!-- The schema is the file beside this one; Solr never adds a field by itself. -->
  <schemaFactory class="ClassicIndexSchemaFactory"/>

  <!-- Haystack asks for a soft commit with each batch. The log carries that batch over a crash. -->
  <updateHandler class="solr.DirectUpdateHandler2">
    <updateLog><str name="syncLevel">FSYNC</str></updateLog>
    <autoCommit>
      <maxTime>15000</maxTime>
      <openSearcher>false</openSearcher>
    </autoCommit>
  </updateHandler>

  <query>
    <filterCache size="512" autowarmCount="0"/>
  </query>

  <requestHandler name="/select" class="solr.SearchHandler"/>
  <requestHandler name="/terms" class="solr.SearchHandler">
    <lst name="defaults"><bool name="terms">true</bool></lst>
    <arr name="components"><str>terms</str></arr>
  </requestHandler>
</config>
