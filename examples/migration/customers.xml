<?xml version="1.0" encoding="UTF-8"?>
<schema>
    <column label="id" talendType="id_Integer" key="true" nullable="false" length="6" precision="0"/>
    <column label="name" talendType="id_String" key="false" nullable="false" length="12" precision="0"/>
    <column label="country" talendType="id_String" key="false" nullable="true" length="2" precision="0"/>
    <column label="joined" talendType="id_Date" key="false" nullable="true" pattern="&quot;dd-MM-yyyy&quot;"/>
</schema>
