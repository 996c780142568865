package dev.leasehold.testkit.internal;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A self-signed certificate as files for a server, and the context that trusts it. Made once per JVM and hosts. */
public record TestCertificate(Path certificate, Path key, Path trustStore, SSLContext context) {
    private static final String ALIAS = "server";
    private static final String STORE_PASSWORD = "changeit";
    private static final Map<List<String>, TestCertificate> MADE = new ConcurrentHashMap<>();

    public static TestCertificate forHosts(List<String> hosts) {
        return MADE.computeIfAbsent(hosts, names -> {
            try {
                return generate(names, Leftovers.newDirectory());
            } catch (IOException | GeneralSecurityException e) {
                throw new IllegalStateException("Cannot make a certificate for " + names, e);
            }
        });
    }

    public List<String> jvmOptions() {
        return List.of(
                "-Djavax.net.ssl.trustStore=" + trustStore, "-Djavax.net.ssl.trustStorePassword=" + STORE_PASSWORD);
    }

    private static TestCertificate generate(List<String> hosts, Path directory)
            throws IOException, GeneralSecurityException {
        Path keyStore = directory.resolve("key.p12");
        String names = hosts.stream()
                .map(host -> (host.matches("[0-9.]+|.*:.*") ? "ip:" : "dns:") + host)
                .collect(Collectors.joining(","));
        List<String> keytool = new ArrayList<>(List.of(ChildProcess.jdkTool("keytool"), "-J-XX:TieredStopAtLevel=1"));
        keytool.addAll(List.of("-genkeypair", "-keyalg", "EC", "-groupname", "secp256r1", "-alias", ALIAS));
        keytool.addAll(List.of("-dname", "CN=Leasehold test", "-ext", "san=" + names, "-startdate", "-1d"));
        keytool.addAll(List.of("-keystore", keyStore.toString(), "-storepass", STORE_PASSWORD));
        ChildProcess.run(keytool);

        char[] password = STORE_PASSWORD.toCharArray();
        KeyStore keys = KeyStore.getInstance(keyStore.toFile(), password);
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        trusted.setCertificateEntry(ALIAS, keys.getCertificate(ALIAS));
        Path trustStore = directory.resolve("trust.p12");
        try (OutputStream out = Files.newOutputStream(trustStore)) {
            trusted.store(out, password);
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        trust.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return new TestCertificate(
                pem(
                        directory.resolve("cert.pem"),
                        "CERTIFICATE",
                        keys.getCertificate(ALIAS).getEncoded()),
                pem(
                        directory.resolve("key.pem"),
                        "PRIVATE KEY",
                        keys.getKey(ALIAS, password).getEncoded()),
                trustStore,
                context);
    }

    private static Path pem(Path file, String label, byte[] der) throws IOException {
        String body = Base64.getMimeEncoder(64, new byte[] {'\n'}).encodeToString(der);
        return Files.writeString(file, "-----BEGIN " + label + "-----\n" + body + "\n-----END " + label + "-----\n");
    }
}
